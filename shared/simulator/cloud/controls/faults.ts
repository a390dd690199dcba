import type { BuildFailure } from '../model.ts';
import { NO_VALID_HOST } from '../nova/scheduler.ts';
import type { Service } from '../settings.ts';
import type { CloudState } from '../state.ts';
import { byIdOrName } from './lookup.ts';

export interface ThrottleOptions {
  retryAfterSeconds?: number;
  /** All of them unless given. */
  service?: Service;
  /** With neither limit, it lasts until `stopThrottling`. */
  forMs?: number;
  calls?: number;
}

export interface RoomOptions {
  /** An id or a name. Whatever is left out matches any. */
  flavor?: string;
  zone?: string;
  serverGroup?: string;
  /** How many fit, counting those that are there. None unless given. */
  servers?: number;
}

function enqueue<Fault extends { remaining: number }>(line: Fault[], fault: Fault): () => void {
  line.push(fault);
  return () => void (fault.remaining = 0);
}

/** Bad luck. Work that an outage held up resumes when it ends. */
export class Faults {
  private readonly state: CloudState;

  constructor(state: CloudState) {
    this.state = state;
  }

  private get cloud(): CloudState {
    return this.state.catchUp();
  }

  /** It answers 503, as from a load balancer, and the services that need it fail in their own ways. */
  serviceDown(service: Service): void {
    this.cloud.down.add(service);
  }

  serviceUp(service: Service): void {
    this.cloud.down.delete(service);
    this.state.resumeStalled();
  }

  /** The cell holds these zones, or all of them. They vanish from the list of zones. */
  cellDown(...zones: string[]): void {
    this.cloud.downCell = { zones };
  }

  cellUp(): void {
    this.cloud.downCell = undefined;
    this.state.resumeStalled();
  }

  computeDown(): void {
    this.cloud.computeDownSince ??= this.state.now;
  }

  computeUp(): void {
    this.cloud.computeDownSince = undefined;
    this.state.resumeStalled();
  }

  throttle({ retryAfterSeconds = 1, service, forMs = Infinity, calls = Infinity }: ThrottleOptions = {}): void {
    const { cloud } = this;
    cloud.throttle = { retryAfterSeconds, service, until: cloud.now + forMs, callsLeft: calls };
  }

  stopThrottling(): void {
    this.cloud.throttle = undefined;
  }

  /** The cloud's policy refuses these calls with a 403, until the result is called. `path` is below the service's prefix. */
  forbid(method: string, path: RegExp): () => void {
    const rule = { method, path };
    this.cloud.forbidden.add(rule);
    return () => void this.state.forbidden.delete(rule);
  }

  expireTokens(): void {
    this.cloud.tokens.clear();
  }

  /** The next boots are accepted, and end in ERROR with this fault. The result calls off those that are left. */
  failNextBuilds(message = NO_VALID_HOST, options: { count?: number; stage?: BuildFailure['stage'] } = {}): () => void {
    const { count = 1, stage = 'scheduling' } = options;
    return enqueue(this.cloud.buildFailures, { message, stage, remaining: count });
  }

  /** The next boots are refused in these words, and make no server. The result calls off those that are left. */
  refuseNextBoots(message: string, { count = 1, status = 400 } = {}): () => void {
    return enqueue(this.cloud.bootRefusals, { status, message, remaining: count });
  }

  /** Builds that do not fit end in ERROR with no host, until the result is called. */
  limitRoom({ flavor, zone, serverGroup, servers = 0 }: RoomOptions = {}): () => void {
    const { cloud } = this;
    const room = {
      flavorId: flavor && byIdOrName(cloud.flavors.all(), flavor, 'flavor').id,
      serverGroupId: serverGroup && byIdOrName(cloud.serverGroups.all(), serverGroup, 'server group').id,
      zone,
      servers,
    };
    cloud.rooms.add(room);
    return () => void this.cloud.rooms.delete(room);
  }

  failNextVolumes(count = 1): void {
    this.cloud.volumeFailures.remaining = count;
  }

  /** Ends every fault above. */
  clear(): void {
    const { cloud } = this;
    cloud.down.clear();
    cloud.forbidden.clear();
    cloud.buildFailures.length = 0;
    cloud.bootRefusals.length = 0;
    cloud.rooms.clear();
    this.failNextVolumes(0);
    this.stopThrottling();
    this.cellUp();
    this.computeUp();
  }
}
