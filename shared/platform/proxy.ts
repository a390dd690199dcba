import { BlockList, isIP } from 'node:net';

const LOOPBACK = ['127.0.0.0/8', '::1'];
const SCHEMES = ['http:', 'https:', 'socks5:'];

/** The proxy that the environment names for a URL, by the rules of Go, and so of kubectl. */
export function proxyFromEnvironment({ protocol, hostname, port }: URL): string | undefined {
  const proxy = variable(protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY');
  const host = unbracketed(hostname);
  if (!proxy || host === 'localhost') return undefined;
  const exempt = [...LOOPBACK, ...variable('NO_PROXY').toLowerCase().split(/[,\s]/).filter(Boolean)];
  return exempt.some((entry) => covers(entry, host, port || (protocol === 'https:' ? '443' : '80')))
    ? undefined
    : proxy;
}

/** Undefined if it is no proxy's address. The caller must not quote it: it may hold a password. */
export function proxyUrl(address: string): string | undefined {
  // Names are always resolved by the proxy, which is all that the "h" asks for.
  const url = address.includes('://') ? address.replace(/^socks5h?:|^socks:/, 'socks5:') : `http://${address}`;
  return URL.canParse(url) && SCHEMES.includes(new URL(url).protocol) ? url : undefined;
}

function variable(name: string): string {
  return (process.env[name] || process.env[name.toLowerCase()] || '').trim();
}

function covers(entry: string, host: string, port: string): boolean {
  if (entry === '*') return true;
  const [, name = entry, onlyPort = port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  if (onlyPort !== port) return false;
  if (isIP(host)) return inRange(unbracketed(name), host);
  const domain = name.replace(/^\*\./, '.');
  return domain.startsWith('.') ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}

/** `range` is an address, with or without a prefix length. Anything else holds no address. */
function inRange(range: string, address: string): boolean {
  const [, network = '', length] = /^([^/]+)(?:\/(\d+))?$/.exec(range) ?? [];
  const bits = isIP(network) === 4 ? 32 : 128;
  const prefix = Number(length ?? bits);
  if (isIP(network) !== isIP(address) || prefix > bits) return false;
  const family = bits === 32 ? 'ipv4' : 'ipv6';
  const list = new BlockList();
  list.addSubnet(network, prefix, family);
  return list.check(address, family);
}

function unbracketed(host: string): string {
  return host.replace(/^\[(.*)\]$/, '$1');
}
