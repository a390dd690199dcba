import { json } from 'node:stream/consumers';
import { expect } from 'vitest';
import type { Json } from '../contract/kubernetes-api.ts';
import { stubServer } from '../support/stub-server.ts';
import { FLAGS, siteTest, useProject } from './support/site-test.ts';

const test = siteTest(useProject('lifecycle'));

test('two copies tell once of a bad flavor, of its end, and of a Nova that is away', async ({ site }) => {
  const notices: Json[] = [];
  const chat = await stubServer(async (request, response) => {
    notices.push(await json(request));
    response.end('ok');
  });
  site.credentials.add('a-secret-path');
  const flags = [...FLAGS, '--stuck-after', '45s', '--notify-url', `${chat}/a-secret-path`];
  await Promise.all([site.start({ flags }), site.start({ flags })]);
  const told = (state: string, code: string) =>
    notices.filter((notice) => notice.state === state && notice.code === code);
  const hear = (state: string, code: string) =>
    site.until(`${code} is ${state}`, () => told(state, code).length > 0, { seconds: 180 });

  const worker = await site.apply();
  const doomed = await site.applyAll(['a', 'b', 'c', 'd', 'e'], { flavor: 'no-such' });
  await worker.reach('Provisioned');
  await worker.join();
  await worker.reach('Running');
  await hear('open', 'InvalidConfiguration');
  for (const machine of doomed) await machine.delete();

  const mend = site.proxy.inject({ when: site.proxy.to('compute'), fault: { kind: 'refuse' } });
  await hear('open', 'CloudUnavailable');
  await hear('resolved', 'InvalidConfiguration');
  // On a slow host the build itself may last long enough to be a problem.
  const ours = notices.filter(({ code }) => ['CloudUnavailable', 'InvalidConfiguration'].includes(code));
  expect(ours.map(({ state, code }) => `${state} ${code}`).sort()).toEqual([
    'open CloudUnavailable',
    'open InvalidConfiguration',
    'resolved InvalidConfiguration',
  ]);
  mend();
  expect(told('open', 'InvalidConfiguration')[0].text).toContain('no-such');
});
