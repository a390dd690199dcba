import type { BootFault } from './boot-faults.ts';

/** The guest chooses the text, so each pattern is given only so much of it. */
const MAX_LINE_CHARACTERS = 1000;

const IGNITION_TROUBLE = /GET error: |GET result: (?!OK)/;
const IGNITION_PROGRESS = /GET result: OK|Ignition finished successfully/;
const METADATA_ADDRESS = /169\.254\.169\.254|fe80::a9fe:a9fe/;
const CLOUD_INIT_END = /Cloud-init v\. \S+ finished at/;

/** A cause comes before what follows from it: a refused token also fails the script that used it. */
const SIGNS: [BootFault, RegExp][] = [
  ['cloud-config', /Failed loading yaml blob|Failed at merging in cloud config part/],
  ['user-data-format', /Unhandled non-multipart \(.*\) userdata/],
  [
    'join-token',
    /could not find a JWS signature|failed to verify JWS signature|is invalid for this cluster or it has expired|(error execution phase|certificate signing request).*Unauthorized/,
  ],
  ['api-server', /couldn't validate the identity of the API Server.*(dial tcp|deadline exceeded|Client\.Timeout)/],
  ['script', /Failed to run module |Running module .* failed/],
];

/** What a console log shows. An error that the guest later got past does not count. */
export function faultIn(log: string): BootFault {
  if (log.trim() === '') return 'empty';
  const lines = log.split('\n').map((line) => line.slice(0, MAX_LINE_CHARACTERS));
  const shows = (sign: RegExp): boolean => lines.some((line) => sign.test(line));
  const ignition = ignitionFault(lines.slice(lines.findLastIndex((line) => IGNITION_PROGRESS.test(line)) + 1));
  if (ignition) return ignition;
  // cloud-init looks for the metadata service twice, and the second look may find it.
  const end = lines.findLast((line) => CLOUD_INIT_END.test(line));
  if (end ? end.includes('DataSourceNone') : shows(/No active metadata service found/)) return 'metadata';
  if (shows(/Used fallback datasource/)) return 'metadata';
  return SIGNS.find(([, sign]) => shows(sign))?.[0] ?? 'unrecognised';
}

function ignitionFault(lines: readonly string[]): BootFault | undefined {
  const last = lines.findLast((line) => IGNITION_TROUBLE.test(line));
  if (last === undefined) return lines.some((line) => line.includes('Ignition failed')) ? 'ignition-failed' : undefined;
  if (last.includes('GET result: ')) return 'ignition-refused';
  // First, because OpenStack's own DNS forwarder may have the metadata service's address.
  if (/no such host|dial tcp: lookup /.test(last)) return 'ignition-name';
  if (METADATA_ADDRESS.test(last)) return 'metadata';
  return /x509: |tls: /.test(last) ? 'ignition-certificate' : 'ignition-route';
}
