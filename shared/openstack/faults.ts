import * as z from 'zod';
import type { ReasonCode } from '../errors/advice.ts';
import { TerminalError, type TransientDetails, TransientError } from '../errors/errors.ts';
import { SECOND } from '../platform/clock.ts';
import type { HttpResponse } from '../platform/transport.ts';
import { isObject, parseJson } from '../text/json.ts';
import { plain } from '../text/plain.ts';

export type Service = 'Keystone' | 'Nova' | 'Neutron' | 'Glance' | 'Cinder' | 'Octavia' | 'Placement';

/** An answer other than success. Its cause says what to tell the operator; the rest is for callers that know more. */
export class OpenStackError extends TransientError {
  readonly status: number;
  /** The service's own name for the fault. Absent when something in between answered. */
  readonly type: string | undefined;
  /** The service's own words, with secrets removed. */
  readonly words: string;

  constructor(
    code: ReasonCode,
    message: string,
    details: TransientDetails & Pick<OpenStackError, 'status' | 'type' | 'words'>,
  ) {
    super(code, message, details);
    this.status = details.status;
    this.type = details.type;
    this.words = details.words;
  }
}

const Fault = z.object({ message: z.string(), type: z.string().optional() });
const OctaviaFault = z.object({ faultcode: z.string(), faultstring: z.string() });
const MAX_FAULT_BYTES = 256 * 1024;

export function requestIdOf({ headers }: HttpResponse): string | undefined {
  const id = headers['x-openstack-request-id'] ?? headers['x-compute-request-id'];
  return id && /^[\w-]{1,80}$/.test(id) ? id : undefined;
}

/** Removes what a cloud may echo. `secrets` are matched whole, and so is the start of one that was cut short. */
export function redact(text: string, secrets: readonly string[]): string {
  let clean = text.replace(/(attribute user_data\.)[^]*?( is too long| is not a '\w+'|$)$/, '$1 Its value$2');
  for (const secret of secrets.filter(Boolean)) {
    for (const form of new Set([secret, JSON.stringify(secret).slice(1, -1)]))
      clean = clean.replaceAll(form, '[redacted]');
  }
  return clean.replace(/[\w+/=-]{100,}/g, '[redacted]');
}

/** Classed by service and body: the same full quota is a 403, a 409 or a 413, depending on who is asked. */
export function refusalOf(
  service: Service,
  doing: string,
  response: HttpResponse,
  secrets: readonly string[],
): OpenStackError {
  const { status } = response;
  const fault = readFault(response.body.slice(0, MAX_FAULT_BYTES));
  const words = plain(redact(fault.message, secrets), 500);
  const code = codeOf(service, status, fault.type, words);
  // Anything else may have been said by a proxy, or by a service that had already begun.
  const recognised = status === 401 || status === 429 || (status < 500 && fault.type !== undefined);
  return new OpenStackError(
    code,
    `${service} answered HTTP ${status} when asked to ${doing}${words ? `: ${words}` : '.'}`,
    {
      status,
      type: fault.type,
      words,
      requestId: requestIdOf(response),
      retryAfterMs: retryAfterMs(response),
      mayTakeEffect: !recognised,
    },
  );
}

function readFault(body: string): { type?: string; message: string } {
  const json = parseJson(body);
  if (!isObject(json)) return { message: body.replace(/<[^<>]*>/g, ' ').replace(/\s+/g, ' ') };
  const octavia = OctaviaFault.safeParse(json).data;
  if (octavia) return { type: octavia.faultcode, message: octavia.faultstring };
  const [key, value] = Object.entries(json)[0] ?? [];
  const fault = Fault.safeParse(value).data;
  if (fault) return { type: key === 'NeutronError' ? fault.type : key, message: fault.message };
  return { message: Fault.safeParse(json).data?.message.replace(/<[^<>]*>/g, ' ') ?? '' };
}

/** The last two are Cinder's limit on one volume, and Keystone's unified limits. */
const OVER_A_LIMIT = /quota|LimitExceeded|ExceedsLimit|is over a limit/i;

function codeOf(service: Service, status: number, type: string | undefined, words: string): ReasonCode {
  if (status >= 500 || status < 400 || status === 408) return 'CloudUnavailable';
  if (status === 429) return 'CloudThrottled';
  if (status === 401 || (service === 'Keystone' && type !== undefined)) return 'LoginFailed';
  if (type === 'OverQuota' || OVER_A_LIMIT.test(words)) return 'QuotaExceeded';
  if (type === 'overLimit') return 'CloudThrottled';
  if (type === 'IpAddressGenerationFailure') return 'SubnetFull';
  if (status === 409 && /is locked/.test(words)) return 'ServerLocked';
  if (status === 409) return /InUse|AlreadyA/.test(type ?? '') ? 'ResourceInUse' : 'CloudConflict';
  if (status === 403) return 'CloudForbidden';
  return type === undefined ? 'CloudUnavailable' : 'CloudRejected';
}

function retryAfterMs({ headers }: HttpResponse): number | undefined {
  const value = headers['retry-after'] ?? '';
  const ms = /^\d+$/.test(value) ? Number(value) * SECOND : Date.parse(value) - Date.parse(headers.date ?? '');
  return ms > 0 ? ms : undefined;
}

/** Whether it is certain that the call which threw this changed nothing, and never will. */
export function hadNoEffect(error: unknown): boolean {
  return error instanceof TerminalError || (error instanceof TransientError && !error.mayTakeEffect);
}

/** A conditional change was refused, because the resource has changed since it was read. */
export function isOutdated(error: unknown): boolean {
  return error instanceof OpenStackError && error.status === 412;
}

/** The cloud's policy refuses the call, so asking again will not help until an administrator acts. */
export function isForbidden(error: unknown): error is OpenStackError {
  return error instanceof OpenStackError && error.code === 'CloudForbidden';
}

export function isGroupFull(error: unknown): error is OpenStackError {
  return error instanceof OpenStackError && error.status === 403 && /too many servers in group/i.test(error.words);
}

/** Octavia takes one change to a load balancer at a time. */
export function isBalancerBusy(error: unknown): boolean {
  return error instanceof OpenStackError && error.status === 409 && /immutable/i.test(error.words);
}

const KNOWN_VALIDATION =
  /^Invalid input (for|received)|is not a valid IP for|^Unrecognized attribute|cannot be created in a volume|is too small|smaller than the (image|minimum)|larger than volume size|number of tags exceed/i;

/** A bare 400 proves nothing about the spec. A validation message that we know does. */
export function isInvalidInput(error: unknown): error is OpenStackError {
  if (!(error instanceof OpenStackError) || error.status !== 400 || error.type === undefined) return false;
  // What was found a moment ago may be gone. That takes a fresh look-up, which the retry makes.
  return KNOWN_VALIDATION.test(error.words) && !/could not be found|not found|invalid image/i.test(error.words);
}

/** Refused for the request's own form, whatever state the cloud is in. */
const MALFORMED_BOOT =
  /^Invalid input for field\/attribute|^Maximum number of metadata items|is too small for requested image|Ephemeral disks requested are larger|allowed for flavors with zero disk/;
/** Refused before anything was made, for something that a fresh look-up will confirm or clear. */
const STALE_BOOT =
  /^(Flavor|Instance group|Port id) \S+ could not be found|^Can not find requested image|^Image \S+ is not active|^Invalid key_name|availability zone is not available|^Block Device /;

/** What a failed boot says. `refused`: nothing was made, and it may work later. `unclear`: a server may yet show up. */
export function bootFailureOf(error: unknown): 'malformed' | 'refused' | 'unclear' {
  if (error instanceof OpenStackError && error.type !== undefined) {
    const { status, words } = error;
    if (status < 500 && MALFORMED_BOOT.test(words)) return 'malformed';
    // Nova turns internal errors into a 400 too, and a 409 means that something has the port. Neither is a clean no.
    if (status === 409 || (status === 400 && !STALE_BOOT.test(words))) return 'unclear';
  }
  return hadNoEffect(error) ? 'refused' : 'unclear';
}

/** Nova refused the boot as a bad request. Whether that can change, only further tries show. */
export function isBadRequest(error: unknown): boolean {
  return error instanceof OpenStackError && error.status === 400 && error.code === 'CloudRejected';
}

const NO_ROOM = /No valid host|Insufficient compute resources|affinity instance group policy was violated/i;

/** What a build's fault names. It never says whether another build could succeed. */
export function kindOfBuildFault(fault = ''): 'quota' | 'no-room' | 'no-scheduler' | 'other' {
  // All that a member can see of a stopped scheduler.
  if (fault.startsWith('MessagingTimeout')) return 'no-scheduler';
  if (OVER_A_LIMIT.test(fault) || /maximum number of (?!retries)/i.test(fault)) return 'quota';
  return NO_ROOM.test(fault) ? 'no-room' : 'other';
}
