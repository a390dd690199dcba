import { HOUR, MINUTE, SECOND } from '../../platform/clock.ts';

export type Service = 'keystone' | 'nova' | 'neutron' | 'glance' | 'cinder' | 'octavia' | 'placement';

/** In milliseconds. */
export interface Timings {
  /** From the 202 of a boot until the server has a host. Deleted before that, it leaves no trace. */
  schedule: number;
  /** From then until its ports are bound. */
  bind: number;
  /** From then until it is ACTIVE. */
  spawn: number;
  deleteServer: number;
  /** A start, a stop or a reboot. */
  power: number;
  createVolume: number;
  deleteVolume: number;
  /** How long a load balancer is PENDING_UPDATE after each change. */
  updateBalancer: number;
  /** For this long after a binding, If-Match still accepts the port's earlier revision: the check is not atomic. */
  ifMatchRace: number;
  /** Until Nova counts a silent compute host as down. */
  hostTimeout: number;
  tokenLife: number;
  /** How long services trust a token without asking Keystone again. */
  tokenCache: number;
}

export const DEFAULT_TIMINGS: Readonly<Timings> = {
  schedule: 200,
  bind: 800,
  spawn: 2 * SECOND,
  deleteServer: SECOND,
  power: 3 * SECOND,
  createVolume: SECOND,
  deleteVolume: 500,
  updateBalancer: 4 * SECOND,
  ifMatchRace: 100,
  hostTimeout: MINUTE,
  tokenLife: HOUR,
  tokenCache: 5 * MINUTE,
};

export type Mark =
  `${'server' | 'port' | 'trunk'}.${'description' | 'tags'}` | 'floatingip.description' | 'volume.metadata';

/** What an operator configures. Any of it may be changed at any time. */
export interface Settings {
  /** Minor numbers: 93 is 2.93. */
  microversions: { min: number; max: number };
  /** Caps a page of Nova, Glance or Cinder. */
  maxLimit: number;
  /** Caps a page of Neutron, which has no cap unless one is configured. */
  neutronMaxLimit: number;
  softDelete: boolean;
  /** How far the cloud's clock is ahead. */
  clockSkewMs: number;
  /** Every region and interface leads to the same services. */
  regions: string[];
  interfaces: string[];
  absentFromCatalog: Service[];
  /** Neutron's stock policy keeps these for administrators. */
  membersMaySetPortProfile: boolean;
  membersMayTrustPorts: boolean;
  membersMayChooseFloatingIp: boolean;
  /** Lists answer 500 while a cell is down, instead of leaving its servers out. */
  listsFailWithCellDown: boolean;
  /** Whether a server may use a volume of another zone. */
  crossZoneAttach: boolean;
  /** Fields that the cloud accepts and never keeps. */
  dropsMarks: Mark[];
}

export function defaultSettings(): Settings {
  return {
    microversions: { min: 1, max: 93 },
    maxLimit: 1000,
    neutronMaxLimit: Infinity,
    softDelete: false,
    clockSkewMs: 0,
    regions: ['RegionOne'],
    interfaces: ['public', 'internal'],
    absentFromCatalog: [],
    membersMaySetPortProfile: false,
    membersMayTrustPorts: false,
    membersMayChooseFloatingIp: false,
    listsFailWithCellDown: false,
    crossZoneAttach: true,
    dropsMarks: [],
  };
}

export const DEFAULT_EXTENSIONS = [
  'allowed-address-pairs',
  'binding',
  'external-net',
  'filter-validation',
  'pagination',
  'port-security',
  'quota_details',
  'quotas',
  'revision-if-match',
  'router',
  'security-group',
  'standard-attr-description',
  'standard-attr-revisions',
  'standard-attr-tag',
  'trunk',
  'trunk-details',
];
