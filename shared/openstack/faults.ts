import * as z from 'zod';
import type { ReasonCode } from '../errors/advice.ts';
import { TransientError, type TransientDetails } from '../errors/errors.ts';
import { SECOND } from '../platform/clock.ts';
import type { HttpResponse } from '../platform/transport.ts';
import { isObject, parseJson } from '../text/json.ts';
import { plain } from '../text/plain.ts';

export type Service = 'Keystone' | 'Nova' | 'Neutron' | 'Glance' | 'Cinder' | 'Octavia';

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

function codeOf(service: Service, status: number, type: string | undefined, words: string): ReasonCode {
  if (status >= 500 || status < 400 || status === 408) return 'CloudUnavailable';
  if (status === 429) return 'CloudThrottled';
  if (status === 401 || (service === 'Keystone' && type !== undefined)) return 'LoginFailed';
  if (type === 'OverQuota' || /quota|LimitExceeded/i.test(words)) return 'QuotaExceeded';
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
