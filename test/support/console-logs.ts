import type { BootFault } from '../../shared/lifecycle/boot-faults.ts';

/** Stands in every sample, and must never be stored. */
export const GUEST_SECRET = 'abcdef.guest-secret-0123';

const ignition = (result: string) =>
  [1, 2]
    .map(
      (attempt) =>
        `[  9.1] ignition[712]: GET https://api-int.demo.test:22623/config/worker: attempt #${attempt}\n[  9.2] ignition[712]: ${result}`,
    )
    .join('\n');
const getError = (words: string) =>
  ignition(`GET error: Get "https://api-int.demo.test:22623/config/worker": ${words}`);
const finished = (source = 'DataSourceOpenStackLocal [net,ver=2]') =>
  `[ 61.0] cloud-init[903]: Cloud-init v. 24.1.3 finished at Thu, 01 Jan 2026 00:01:00 +0000. Datasource ${source}.  Up 61.00 seconds`;
const SCRIPT =
  '[ 60.9] cloud-init[903]: cc_scripts_user.py[WARNING]: Failed to run module scripts_user (scripts in /var/lib/cloud/instance/scripts)';
const NO_METADATA = '[ 14.0] cloud-init[611]: util.py[WARNING]: No active metadata service found';
const kubeadm = (words: string) =>
  `[ 60.0] cloud-init[903]: error execution phase preflight: couldn't validate the identity of the API Server: ${words}\n${SCRIPT}\n${finished()}`;

/** Written for these tests, in the words that each program's source has. */
const SAMPLES: [BootFault, string][] = [
  ['ignition-name', getError('dial tcp: lookup api-int.demo.test on 10.0.0.2:53: no such host')],
  ['ignition-name', getError('dial tcp: lookup api-int.demo.test on 169.254.169.254:53: read udp: i/o timeout')],
  ['ignition-route', getError('dial tcp 10.0.0.5:22623: connect: no route to host')],
  [
    'ignition-route',
    `${getError('dial tcp: lookup api-int.demo.test: no such host')}\n${getError('dial tcp 10.0.0.5:22623: i/o timeout')}`,
  ],
  [
    'ignition-certificate',
    getError('tls: failed to verify certificate: x509: certificate signed by unknown authority'),
  ],
  ['ignition-refused', ignition('GET result: Internal Server Error')],
  ['ignition-failed', `${ignition('GET result: OK')}\n[ 12.0] ignition[712]: Ignition failed: config is not valid`],
  [
    'metadata',
    ignition(
      'GET error: Get "http://169.254.169.254/openstack/latest/user_data": dial tcp 169.254.169.254:80: i/o timeout',
    ),
  ],
  ['metadata', NO_METADATA],
  ['metadata', `${SCRIPT}\n${finished('DataSourceNone')}\ncc_final_message.py[WARNING]: Used fallback datasource`],
  ['cloud-config', `util.py[WARNING]: Failed loading yaml blob. Invalid format at line 4 column 3\n${finished()}`],
  [
    'user-data-format',
    `__init__.py[WARNING]: Unhandled non-multipart (text/x-not-multipart) userdata: 'b'{"ignition"'...'\n${finished()}`,
  ],
  ['join-token', kubeadm('could not find a JWS signature in the cluster-info ConfigMap for token ID "abcdef"')],
  ['join-token', kubeadm('token id "abcdef" is invalid for this cluster or it has expired')],
  ['api-server', kubeadm('Get "https://10.0.0.5:6443/api/v1": dial tcp 10.0.0.5:6443: connect: connection refused')],
  ['script', `${NO_METADATA}\n${SCRIPT}\n${finished()}`],
  [
    'unrecognised',
    `${getError('dial tcp 10.0.0.5:22623: connect: network is unreachable')}\n${ignition('GET result: OK')}\nlogin:`,
  ],
  ['unrecognised', finished()],
];

export const CONSOLE_LOGS = SAMPLES.map(([fault, text]) => [fault, `token: ${GUEST_SECRET}\n${text}\n`] as const);

export const logShowing = (wanted: BootFault) => CONSOLE_LOGS.find(([fault]) => fault === wanted)![1];
