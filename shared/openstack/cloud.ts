import { LRUCache } from 'lru-cache';
import { obtain } from '../platform/obtain.ts';
import { digest } from '../text/json.ts';
import { Balancers } from './balancers.ts';
import { readCloudsYaml } from './clouds-yaml.ts';
import { Compute } from './compute.ts';
import { Networking } from './network.ts';
import { Session, type Trust } from './session.ts';
import { Sites } from './sites.ts';
import { Storage } from './storage.ts';
import type { Platform } from './wire.ts';

const MAX_SESSIONS = 200;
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
  private readonly byFiles = new LRUCache<string, Session>({ max: MAX_SESSIONS });

  /** The last one that each Secret led to. */
  readonly lastBySecret = new LRUCache<string, Session>({ max: MAX_SESSIONS });

  constructor(platform: Omit<Platform, 'sites'>, maxCalls = DEFAULT_MAX_CALLS) {
    this.platform = { ...platform, sites: new Sites(platform.clock, maxCalls) };
  }

  for(files: CloudFiles): Session {
    const { cloudsYaml, cloudName, region, trust } = files;
    return obtain(this.byFiles, digest(files, 64), () =>
      Session.open(this.platform, readCloudsYaml(cloudsYaml, cloudName, region), trust),
    );
  }
}
