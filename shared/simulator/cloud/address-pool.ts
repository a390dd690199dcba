import { isIP } from 'node:net';

/** The addresses of one subnet. The first host address is the gateway. */
export class AddressPool {
  readonly version: 4 | 6;
  private readonly base: bigint;
  private readonly lastOffset: bigint;
  private readonly taken = new Set<string>();
  private cursor = 1n;

  constructor(cidr: string) {
    const [address = '', prefix] = cidr.split('/');
    this.version = address.includes(':') ? 6 : 4;
    this.base = toNumber(address);
    const size = 1n << BigInt((this.version === 4 ? 32 : 128) - Number(prefix));
    this.lastOffset = size - (this.version === 4 ? 2n : 1n);
  }

  get gateway(): string {
    return this.format(1n);
  }

  contains(address: string): boolean {
    if (isIP(address) !== this.version) return false;
    const offset = toNumber(address) - this.base;
    return offset >= 1n && offset <= this.lastOffset;
  }

  /** Takes that address, and returns its usual spelling unless it was taken already. */
  take(address: string): string | undefined {
    return this.takeOffset(toNumber(address) - this.base);
  }

  takeAny(): string | undefined {
    for (let tried = 1n; tried < this.lastOffset; tried++) {
      this.cursor = this.cursor >= this.lastOffset ? 2n : this.cursor + 1n;
      const address = this.takeOffset(this.cursor);
      if (address) return address;
    }
    return undefined;
  }

  release(address: string): void {
    this.taken.delete(address);
  }

  private takeOffset(offset: bigint): string | undefined {
    const address = this.format(offset);
    if (this.taken.has(address)) return undefined;
    this.taken.add(address);
    return address;
  }

  private format(offset: bigint): string {
    const value = this.base + offset;
    if (this.version === 4) return [24, 16, 8, 0].map((shift) => (Number(value) >>> shift) & 255).join('.');
    const groups = value.toString(16).padStart(32, '0').match(/.{4}/g) ?? [];
    return new URL(`http://[${groups.join(':')}]`).hostname.slice(1, -1);
  }
}

function toNumber(address: string): bigint {
  if (!address.includes(':')) return BigInt(address.split('.').reduce((sum, part) => sum * 256 + Number(part), 0));
  const canonical = new URL(`http://[${address}]`).hostname.slice(1, -1);
  const [head = [], tail = []] = canonical.split('::').map((half) => half.split(':').filter(Boolean));
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill('0'), ...tail];
  return BigInt(`0x${groups.map((group) => group.padStart(4, '0')).join('')}`);
}
