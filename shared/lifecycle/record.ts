import * as z from 'zod';
import { Reason } from '../errors/reason.ts';
import { Address } from '../openstack/resources.ts';
import { growable } from '../text/stored-format.ts';
import { Candidate } from './candidates.ts';
import { DeadLetter, Time } from './dead-letter.ts';

export const RECORD_ANNOTATION = 'machineq.io/record';
export const RECORD_VERSION = 1;

const Flag = z.literal(true).optional();
const Count = z.int().min(0);

/** `uid` is the one first seen: it outlives a restore or a move. */
const Owner = growable({ namespace: z.string(), name: z.string(), uid: z.string(), cluster: z.string() });
export type Owner = z.infer<typeof Owner>;

export const CredentialsRef = growable({
  namespace: z.string(),
  secret: z.string(),
  cloudName: z.string(),
  region: z.string().optional(),
});
export type CredentialsRef = z.infer<typeof CredentialsRef>;
const CREDENTIALS_KEYS = CredentialsRef.keyof().options;

const CloudRecord = growable({
  authUrl: z.string(),
  region: z.string().optional(),
  projectId: z.string(),
  /** The last ones that worked. */
  credentials: CredentialsRef,
});
export type CloudRecord = z.infer<typeof CloudRecord>;

/** One try at a server, with ports and volumes of its own. */
const Attempt = growable({
  id: z.string(),
  stage: z.enum(['preparing', 'booting', 'fencing', 'booted', 'clearing']),
  /** When the boot was sent. */
  bootAt: Time.optional(),
  /** A digest of each spec field that it was built from. */
  fields: z.record(z.string(), z.string()),
  candidate: Candidate.optional(),
  /** Nova answered the boot with a bad request, in words that do not rule out a server. */
  rejected: Flag,
  ports: z.array(growable({ id: z.string(), mac: z.string() })),
  /** Its server was found without ports, so it was fenced and must not be taken for a good one. */
  portsLost: Flag,
  volumeIds: z.array(z.string()),
  /** The kind of each resource that its creates made, by id. It is evidence beside the marks, which can get lost. */
  made: z.record(z.string(), z.string()).optional(),
  serverId: z.string().optional(),
  /** A fence has gone for the first port's trunk, so a server that turns up may lack it. */
  trunkFenced: Flag,
});
export type Attempt = z.infer<typeof Attempt>;

/** What any attempt may have made. Deletion looks for these, never at the present spec. */
const CreatedNames = growable({
  ports: z.array(z.string()),
  volumes: z.array(z.string()),
  floatingIps: z.array(z.string()),
  trunks: z.boolean(),
  /** Load balancers, by name, in whose pools it may be. */
  balancers: z.array(z.string()).optional(),
  /** The managed server groups that it may have been put in. */
  groups: z.array(z.string()).optional(),
});
export type CreatedNames = z.infer<typeof CreatedNames>;

const TimedReason = growable({ cause: Reason, since: Time, tries: Count });
export type TimedReason = z.infer<typeof TimedReason>;

/** The boots that count towards the build deadline. */
const FailedBuilds = growable({
  /** A digest of the spec that they were for. */
  spec: z.string(),
  tries: Count,
  /** Of the last. */
  cause: Reason,
  /** The keys of the candidates, with the latest last. */
  tried: z.array(z.string()),
  spentMs: z.number(),
  /** The moment that `spentMs` reaches. Absent while the clock is stopped. */
  countedTo: Time.optional(),
});
export type FailedBuilds = z.infer<typeof FailedBuilds>;

/** Why no Node has joined. It holds none of the console's text. */
const Diagnosis = growable({
  /** A key of `BOOT_FAULTS`, or a later release's. Absent until there is something to say. */
  fault: z.string().optional(),
  /** The Machine of the same set whose console was read instead. */
  from: z.string().optional(),
  nextAt: Time.optional(),
});
export type Diagnosis = z.infer<typeof Diagnosis>;

/** The latest start or reboot by machineq. It is saved before the call is sent. */
const Repair = growable({
  action: z.enum(['start', 'reboot']),
  at: Time,
  /** The request id of the latest such action that Nova listed beforehand. Any other shows that the call arrived. */
  earlier: z.string().optional(),
  sends: Count,
  refusal: Reason.optional(),
  state: z.enum(['underWay', 'failed', 'over']),
  /** When each repair of the last day began. */
  began: z.array(Time),
});
export type Repair = z.infer<typeof Repair>;

/** What machineq remembers of a Machine. `stateOf` says what it means, and `recordText` how it is stored. */
export const MachineRecord = growable({
  v: z.literal(RECORD_VERSION),
  owner: Owner,
  /** The object's present UID. */
  uid: z.string(),

  /** Grows with each finished step. A continuation that names an older one is dropped. */
  chain: Count,
  /** Steps in a row that asked to go on at once. Bounds a runaway loop. */
  hops: Count.optional(),
  /** When the next step is due. Absent at rest. */
  notBefore: Time.optional(),
  /** When that was decided. If this is still to come, a clock was set back. */
  scheduledAt: Time.optional(),
  /** A digest of what the last step read from the Machine. A change cuts any wait short. */
  seen: z.string().optional(),
  /** The nonce of the delivery that last announced a change to the cloud. */
  claim: z.string().optional(),

  /** The record may be behind the cloud: look before acting. */
  search: Flag,
  /** Resources may predate this record, so the stock controller's marks count too. */
  inherited: Flag,
  /** The id of the server that CAPO was proven to have made for it. It has no mark of its own. */
  adopted: z.string().optional(),
  /** Whatever the search finds is to be cleared away: the Machine was redriven. */
  condemned: Flag,
  /** The spell of the stock controller that the record has caught up with. */
  epoch: z.number().optional(),
  /** A create of unknown outcome may land until then. From then on, look for strays at every poll. */
  openUntil: Time.optional(),
  /** A boot may have made a server that was never seen. */
  unseenBoot: Flag,

  cloud: CloudRecord.optional(),
  createdNames: CreatedNames.optional(),
  attempt: Attempt.optional(),
  /** The server as last read by id, and proven to be this Machine's. */
  server: growable({
    status: z.string(),
    zone: z.string().optional(),
    flavor: z.string().optional(),
    addresses: z.array(Address),
    unhealthy: Reason.optional(),
    unhealthySince: Time.optional(),
  }).optional(),
  provisionedAt: Time.optional(),
  joined: Flag,
  diagnosis: Diagnosis.optional().catch(undefined),
  repair: Repair.optional().catch(undefined),
  /** It gets the cluster's API traffic, as a control-plane machine should. */
  apiEndpointReady: Flag,
  /** Its load balancer members that ended in ERROR since it last got that traffic. */
  failedMembers: TimedReason.optional().catch(undefined),
  drain: growable({
    since: Time,
    controlPlane: Flag,
    /** A digest of the UID of each pod that was there after the cordon, and has yet to go. Absent means every pod. */
    pods: z.array(z.string()).optional(),
    ended: z.enum(['finished', 'skipped', 'overdue']).optional(),
  }).optional(),
  /** The cloud's policy forbids forcing a soft-deleted server out. */
  forceRefused: Flag,
  /** Deleting, and nothing is left in the cloud: the credentials are no longer needed. */
  cleared: Flag,

  /** Why the next step waits. `tries` counts failures, and is 0 for an ordinary wait. */
  waitingOn: TimedReason.optional(),
  /** What ended the last attempt. It outlasts the successful steps of the next, so back-off keeps growing. */
  lastAttemptError: TimedReason.optional(),
  failedBuilds: FailedBuilds.optional(),
  failure: TimedReason.optional(),
  /** The ids of the dead letters already written about the present wait. */
  notified: z.array(z.string()).optional(),
  /** Dead letters that have yet to be sent. */
  outbox: z.array(DeadLetter).optional(),
});
export type MachineRecord = z.infer<typeof MachineRecord>;

export type StoredRecord =
  | { kind: 'absent' }
  | { kind: 'damaged' }
  | { kind: 'newer'; version: number }
  | { kind: 'read'; record: MachineRecord };

/** Whether a full list should show the Machine's server. */
export function expectsServer({ attempt, server }: MachineRecord): boolean {
  return attempt?.serverId !== undefined && server !== undefined && !/DELETED$/.test(server.status);
}

export function sameCredentials(a: CredentialsRef | undefined, b: CredentialsRef | undefined): boolean {
  return CREDENTIALS_KEYS.every((key) => a?.[key] === b?.[key]);
}
