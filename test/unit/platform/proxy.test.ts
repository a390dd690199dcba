import { beforeEach, expect, test, vi } from 'vitest';
import { proxyFromEnvironment, proxyUrl } from '../../../shared/platform/proxy.ts';

const PROXY = 'http://proxy.test:3128';
const routeTo = (host: string) => (proxyFromEnvironment(new URL(`https://${host}`)) ? 'proxied' : 'direct');

beforeEach(() => {
  for (const name of ['http_proxy', 'https_proxy', 'no_proxy'])
    for (const spelling of [name, name.toUpperCase()]) vi.stubEnv(spelling, undefined);
});

test.each([
  ['a.test, 192.0.2.0/25', '192.0.2.127:6443', '192.0.2.128'],
  ['192.0.2.9/24', '192.0.2.1', 'cloud.test'],
  ['2001:db8::/48', '[2001:db8::1]:6443', '[2001:db8:1::1]'],
  ['2001:DB8:0::1', '[2001:db8::1]', '[2001:db8::2]'],
  ['[2001:db8::1]:6443', '[2001:db8::1]:6443', '[2001:db8::1]'],
  ['192.0.2.1:443', '192.0.2.1', '192.0.2.1:6443'],
  ['192.0.2.0/33,192.0.2.0/,::/0,192.0.2.2', '192.0.2.2', '192.0.2.1'],
  ['Cloud.test', 'nova.cloud.test', 'mycloud.test'],
  ['.cloud.test', 'nova.cloud.test', 'cloud.test'],
  ['*.cloud.test', 'nova.cloud.test', 'cloud.test'],
  ['', '127.0.0.2', '127.test'],
])('with NO_PROXY=%s, %s is reached directly, but not %s', (noProxy, direct, proxied) => {
  vi.stubEnv('HTTPS_PROXY', PROXY).stubEnv('NO_PROXY', noProxy);
  expect([routeTo(direct), routeTo(proxied)]).toEqual(['direct', 'proxied']);
});

test('HTTP_PROXY is not for HTTPS, upper case wins, and a star counts anywhere in the list', () => {
  vi.stubEnv('HTTP_PROXY', PROXY);
  expect(routeTo('cloud.test')).toBe('direct');
  vi.stubEnv('HTTPS_PROXY', PROXY).stubEnv('https_proxy', 'http://other.test');
  expect(proxyFromEnvironment(new URL('https://cloud.test'))).toBe(PROXY);
  vi.stubEnv('no_proxy', 'a.test,*');
  expect(routeTo('cloud.test')).toBe('direct');
});

test.each([
  ['proxy.test:3128', PROXY],
  ['socks5h://proxy.test', 'socks5://proxy.test'],
  ['ftp://proxy.test', undefined],
])('the proxy %s is %s', (address, url) => expect(proxyUrl(address)).toBe(url));
