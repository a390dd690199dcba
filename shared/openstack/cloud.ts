import { HOUR } from '../platform/clock.ts';
import { IdleMap } from '../platform/idle-map.ts';
import { digest } from '../text/json.ts';
import { Balancers } from './balancers.ts';
import { type Credentials, readCloudsYaml } from './clouds-yaml.ts';
import { Compute } from './compute.ts';
import { Networking } from './network.ts';
import { Session, type Trust } from './session.ts';
import { Sites } from './sites.ts';
import { Storage } from './storage.ts';
import type { Platform } from './wire.ts';

const KEEP_UNUSED_MS = 24 * HOUR;
export const DEFAULT_MAX_CALLS = 16;

export interface Cloud {
  session: Session;
  compute: Compute;
  network: Networking;
  storage: Storage;
  balancers: Balancers;
}

export function cloudOf(session: Session): Cloud {
  return {
    session,
    compute: new Compute(session),
    network: new Networking(session),
    storage: new Storage(session),
    balancers: new Balancers(session),
  };
}

export interface CloudFiles {
  cloudsYaml: string;
  cloudName: string;
  region?: string;
  trust?: Trust;
}

/** Keyed by content, so that equal credentials share a token and rotated ones take effect at once. */
export class Sessions {
  readonly platform: Platform;
  private readonly byCredentials: IdleMap<Session>;
  /** Saves parsing them at every step. */
  private readonly byFiles: IdleMap<{ key: string; credentials: Credentials }>;

  /** The last one that each Secret led to. */
  readonly lastBySecret: IdleMap<Session>;

  constructor(platform: Omit<Platform, 'sites'>, maxCalls = DEFAULT_MAX_CALLS) {
    this.byCredentials = new IdleMap(platform.clock, KEEP_UNUSED_MS);
    this.byFiles = new IdleMap(platform.clock, KEEP_UNUSED_MS);
    this.lastBySecret = new IdleMap(platform.clock, KEEP_UNUSED_MS);
    this.platform = { ...platform, sites: new Sites(platform.clock, maxCalls) };
  }

  for(files: CloudFiles): Session {
    const { cloudsYaml, cloudName, region, trust } = files;
    const { key, credentials } = this.byFiles.obtain(digest(files, 64), () => {
      const read = readCloudsYaml(cloudsYaml, cloudName, region);
      return { key: digest([read, trust], 64), credentials: read };
    });
    return this.byCredentials.obtain(key, () => Session.open(this.platform, credentials, trust));
  }
}
