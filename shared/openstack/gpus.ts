import type { Flavor } from './compute.ts';

/** The Kubernetes resource, such as `nvidia.com/gpu`, that a Node offers for each PCI alias. */
export type PciAliases = Readonly<Record<string, string>>;

/** Stands among the aliases for a flavor's virtual GPUs. */
const VGPU = 'VGPU';
/** Nova's virtual GPUs are nearly always NVIDIA's. An alias may be any card, so it has no default. */
export const NVIDIA_GPU = 'nvidia.com/gpu';
/** A suffix names a request group, as in `resources1:VGPU`. */
const VGPU_KEY = /^resources[\w-]*:VGPU$/;
const ALIAS_KEY = 'pci_passthrough:alias';

export interface Devices {
  /** How many of each Kubernetes resource, in the flavor's order. */
  resources: Map<string, number>;
  /** How many of each alias that stands for no resource. */
  unmapped: Map<string, number>;
}

/** What the flavor's extra specs ask for. Nothing, where the cloud hides them. */
export function devicesOf({ extra_specs: specs = {} }: Flavor, aliases: PciAliases = {}): Devices {
  const names = new Map(Object.entries({ [VGPU]: NVIDIA_GPU, ...aliases }));
  const requests = Object.entries(specs).flatMap(([key, value]) => {
    if (VGPU_KEY.test(key)) return [[VGPU, value]];
    return key === ALIAS_KEY ? value.split(',').map((request) => request.split(':')) : [];
  });
  const devices: Devices = { resources: new Map(), unmapped: new Map() };
  for (const [alias = '', count = ''] of requests.map((request) => request.map((part) => part.trim()))) {
    if (!alias || !/^0*[1-9]\d{0,5}$/.test(count)) continue;
    const resource = names.get(alias);
    const [counts, name] = resource ? [devices.resources, resource] : [devices.unmapped, alias];
    counts.set(name, (counts.get(name) ?? 0) + Number(count));
  }
  return devices;
}

/** Why the pair cannot be used, to follow a colon. Undefined if it can. */
export function pciAliasFault(alias: string, resource: string): string | undefined {
  if (!/^[^\s:,=]([^:,=]{0,253}[^\s:,=])?$/.test(alias))
    return 'an alias is the name in the flavor, without its count, such as a100';
  const [, domain = ''] =
    /^([a-z\d](?:[a-z\d.-]{0,251}[a-z\d])?)\/[A-Za-z\d](?:[\w.-]{0,61}[A-Za-z\d])?$/.exec(resource) ?? [];
  if (domain && !/(^|\.)kubernetes\.io$/.test(domain)) return undefined;
  return `a resource is a vendor's domain and a name, such as ${NVIDIA_GPU}`;
}

/** Adds `ALIAS=RESOURCE`, or several with commas between them. */
export function withPciAliases(text: string, earlier: PciAliases = {}): { aliases: PciAliases } | { fault: string } {
  const aliases = new Map(Object.entries(earlier));
  for (const pair of text.replace(/,\s*$/, '').split(',')) {
    const [alias = '', resource, ...more] = pair.split('=').map((part) => part.trim());
    if (resource === undefined || more.length > 0) return { fault: `give ALIAS=RESOURCE, such as a100=${NVIDIA_GPU}` };
    const fault = pciAliasFault(alias, resource);
    if (fault) return { fault };
    if ((aliases.get(alias) ?? resource) !== resource) return { fault: `the alias ${alias} is given two resources` };
    aliases.set(alias, resource);
  }
  return { aliases: Object.fromEntries(aliases) };
}
