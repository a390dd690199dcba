import { currentRecord, type Machine } from '../../shared/lifecycle/machine.ts';
import { stepOf } from '../../shared/lifecycle/route.ts';
import { waitingSince, waitsForNova } from '../../shared/lifecycle/waits.ts';
import { type Clock, MINUTE, SECOND, steady } from '../../shared/platform/clock.ts';
import { type CloudScan, MESSAGE_VERSION } from '../../shared/reconcile/messages.ts';

const BUSY_MS = 2 * SECOND;
/** With many under way, a list costs the cloud more, and the last of them is not about to finish. */
const CROWD = 8;
const CROWD_MS = 5 * SECOND;
const REST_MS = 30 * SECOND;
const FULL_MS = 10 * MINUTE;
/** A build or deletion that has taken this long is not about to end in the next two seconds. */
const BUSY_FOR_MS = 10 * MINUTE;

interface Watched {
  target: Pick<CloudScan, 'api' | 'namespace' | 'credentials'>;
  members: Set<string>;
  busy: Set<string>;
  /** About to boot. They have nothing to show yet, but make a crowd. */
  preparing: Set<string>;
  lastAt: number;
  owesFull: boolean;
}

/** When to ask for a cloud scan of each cloud. Times at rest are fixed on the clock, so a new forwarder keeps the rhythm. */
export class ScanSchedule {
  private readonly clouds = new Map<string, Watched>();
  private readonly cloudOf = new Map<string, string>();
  private readonly clock: Clock;

  constructor(clock: Clock) {
    this.clock = clock;
  }

  /** Without a Machine, forgets that key. */
  note(key: string, machine: Machine | undefined): void {
    const record = machine && currentRecord(machine);
    const credentials = record?.cloud?.credentials;
    const target = machine && credentials && { api: machine.ref.api, namespace: machine.ref.namespace, credentials };
    const id = JSON.stringify(target);
    if (this.cloudOf.get(key) !== id) this.leave(key);
    if (!target) return;

    const cloud = this.clouds.get(id) ?? {
      target,
      members: new Set(),
      busy: new Set(),
      preparing: new Set(),
      lastAt: steady(this.clock).now(),
      owesFull: false,
    };
    this.clouds.set(id, cloud);
    this.cloudOf.set(key, id);
    cloud.members.add(key);
    const moving = waitsForNova(machine, record) && this.clock.now() - (waitingSince(record) ?? 0) < BUSY_FOR_MS;
    cloud.busy[moving ? 'add' : 'delete'](key);
    cloud.preparing[stepOf(machine) === 'create' && !record.waitingOn ? 'add' : 'delete'](key);
  }

  askForFullLists(): void {
    for (const cloud of this.clouds.values()) cloud.owesFull = true;
  }

  /** In steady time. */
  nextAt(): number {
    return Math.min(...[...this.clouds.values()].map(dueAt));
  }

  take(): CloudScan[] {
    const now = steady(this.clock).now();
    const due = [...this.clouds.values()].filter((cloud) => dueAt(cloud) <= now);
    return due.map((cloud) => {
      const full = cloud.owesFull || nextMultiple(cloud.lastAt, FULL_MS) <= now;
      Object.assign(cloud, { lastAt: now, owesFull: false });
      return { v: MESSAGE_VERSION, kind: 'survey', ...cloud.target, full, at: this.clock.now() };
    });
  }

  private leave(key: string): void {
    const id = this.cloudOf.get(key) ?? '';
    const cloud = this.clouds.get(id);
    this.cloudOf.delete(key);
    cloud?.members.delete(key);
    cloud?.busy.delete(key);
    cloud?.preparing.delete(key);
    if (cloud?.members.size === 0) this.clouds.delete(id);
  }
}

function dueAt({ owesFull, busy, preparing, lastAt }: Watched): number {
  if (owesFull) return 0;
  if (busy.size === 0) return nextMultiple(lastAt, REST_MS);
  return lastAt + (busy.size + preparing.size > CROWD ? CROWD_MS : BUSY_MS);
}

function nextMultiple(time: number, period: number): number {
  return (Math.floor(time / period) + 1) * period;
}
