import { existsSync, writeFileSync } from 'node:fs';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { toYaml } from '../../infra/kubernetes/manifest.ts';
import { TerminalError } from '../../shared/errors/errors.ts';
import { isLabelValue, isObjectName } from '../../shared/kubernetes/objects.ts';
import { API_NAMES, type ApiChoice } from '../../shared/machines/apis.ts';
import { cloudOf, Sessions } from '../../shared/openstack/cloud.ts';
import { chooseCloud } from '../../shared/operations/init/cloud-entry.ts';
import { CLUSTER_RULE, init, type InitResult } from '../../shared/operations/init/init.ts';
import type { Asker } from '../../shared/operations/init/questions.ts';
import { MAX_ROOT_VOLUME_GIB, type ServerWishes } from '../../shared/operations/init/server-choices.ts';
import { systemClock } from '../../shared/platform/clock.ts';
import { HttpTransport } from '../../shared/platform/http-transport.ts';
import { noMeter } from '../../shared/platform/meter.ts';
import { readOnly } from '../../shared/platform/read-only.ts';
import { UserError } from '../../shared/platform/user-error.ts';
import { messageOf, plain, quoted } from '../../shared/text/plain.ts';
import { EXIT } from '../exit-codes.ts';
import { type Notes, withNotes } from '../help.ts';
import { readCa, readClientFiles, readWhole } from '../init/client-files.ts';
import { TerminalAsker } from '../init/terminal-asker.ts';
import { namespaceName, shortText, wholeNumber } from '../options.ts';
import { Terminal } from '../terminal/terminal.ts';
import { initLines } from '../views/init.ts';

const NOTES: Notes = {
  about:
    "It only reads the cloud, and needs no cluster. On a terminal it asks for what the flags leave open. What it prints holds the chosen cloud's credentials.",
  exits: { 1: 'it is printed, but exceeds a quota', 3: 'the cloud is unreachable, or refuses the login' },
  examples: [
    'machineq init -o first.yaml',
    'machineq init --cloud prod --cluster demo --flavor m1.large --image rhcos',
    'machineq init --api machineq -n team-a --cluster demo --cluster-network',
  ],
};

const text = shortText(4096);

interface Options extends ServerWishes {
  cloudsYaml?: string;
  secureYaml?: string;
  cloud?: string;
  region?: string;
  cacert?: string;
  api: ApiChoice;
  single?: boolean;
  name?: string;
  namespace?: string;
  cluster?: string;
  replicas?: number;
  userData?: string;
  userDataSecret?: string;
  output?: string;
  input: boolean;
}

export function addInit(program: Command): void {
  const command = program
    .command('init')
    .description('look at a cloud, and print the Secrets and a first Machine, MachineSet or template')
    .option('-o, --output <file>', 'write a new file that only you can read (default: standard output)', text)
    .option('--no-input', 'never ask, even on a terminal');
  withServerOptions(withObjectOptions(withCloudOptions(command)));
  withNotes(command, NOTES).action(run);
}

function withCloudOptions(command: Command): Command {
  return command
    .optionsGroup('The cloud:')
    .option(
      '--clouds-yaml <file>',
      'the file of clouds (default: $OS_CLIENT_CONFIG_FILE, then the one here, in ~/.config/openstack or in /etc/openstack)',
      text,
    )
    .option(
      '--secure-yaml <file>',
      'the file of their passwords (default: found likewise, or beside --clouds-yaml)',
      text,
    )
    .option('--cloud <name>', 'the cloud in it (default: $OS_CLOUD, or the only one)', text)
    .option('--region <name>', "its region (default: $OS_REGION_NAME, or the cloud's own)", text)
    .option('--cacert <file>', "its CA (default: the cloud's cacert, or $OS_CACERT)", text);
}

function withObjectOptions(command: Command): Command {
  const kinds = "print OpenShift's MachineSet, an OpenStackMachineTemplate or a MachineqMachineTemplate";
  return command
    .optionsGroup('What to print:')
    .addOption(new Option('--api <api>', kinds).choices(API_NAMES).default('openshift'))
    .option('--single', 'print one machine instead of a set or a template')
    .option('--name <name>', "its name, and the start of the Secrets' (default: workers, or worker-1)", machineName)
    .option(
      '-n, --namespace <name>',
      'where it goes (default: openshift-machine-api, or default under Cluster API)',
      namespaceName,
    )
    .option('--cluster <name>', "the cluster's label: OpenShift's infrastructureName, or a Cluster's name", (name) => {
      if (name && isLabelValue(name)) return name;
      throw new InvalidArgumentError(CLUSTER_RULE);
    })
    .addOption(
      new Option('--replicas <number>', "the MachineSet's size (default: 1)")
        .argParser(wholeNumber(0, 10_000))
        .conflicts('single'),
    )
    .option('--user-data <file>', 'print a Secret that boots the server with this file', text)
    .addOption(
      new Option('--user-data-secret <name>', 'boot it with a Secret that exists, such as worker-user-data')
        .argParser((name) => {
          if (isObjectName(name)) return name;
          throw new InvalidArgumentError('Give a name of lower-case letters, digits, dots and hyphens.');
        })
        .conflicts('userData'),
    );
}

function withServerOptions(command: Command): Command {
  return command
    .optionsGroup('The server, by names or ids:')
    .option('--flavor <name>', 'its flavor (default: the only one)', text)
    .option('--image <name>', 'its image (default: the only one)', text)
    .option('--network <name>', 'its network (default: the only one that is not external)', text)
    .option('--subnet <name>', "its subnet (default: Neutron's choice)", text)
    .addOption(
      new Option('--cluster-network', "use the OpenStackCluster's network instead").conflicts(['network', 'subnet']),
    )
    .option('--security-group <name>', 'a security group (repeatable)', (name, earlier: string[] = []) => [
      ...earlier,
      text(name),
    ])
    .option('--key-pair <name>', "an SSH key pair of the cloud's user (default: none)", text)
    .option('--zone <name>', "its availability zone (default: Nova's choice)", text)
    .option('--root-volume <GiB>', 'boot from a volume of this size', wholeNumber(1, MAX_ROOT_VOLUME_GIB));
}

/** It is also a label's value, and the start of a host name. */
function machineName(name: string): string {
  if (/^[a-z0-9]([a-z0-9-]{0,55}[a-z0-9])?$/.test(name)) return name;
  throw new InvalidArgumentError('Give up to 57 lower-case letters, digits and hyphens.');
}

async function run(options: Options): Promise<void> {
  const { output } = options;
  const readsInput = [options.cloudsYaml, options.secureYaml, options.userData].includes('-');
  const canAsk = options.input && !readsInput && process.stdin.isTTY && process.stderr.isTTY;
  refuseMismatch(options, canAsk);
  if (output !== undefined && existsSync(output)) throw new UserError(`${output} exists already. Name a new file.`);

  const aside = new Terminal(process.stderr);
  const asker = canAsk ? new TerminalAsker() : undefined;
  const transport = new HttpTransport();
  try {
    const result = await compose(options, transport, aside, asker);
    write(toYaml(result.objects), output);
    aside.print(initLines(aside, result, output));
    if (result.short.length > 0) process.exitCode = EXIT.problems;
  } catch (error) {
    throw error instanceof TerminalError ? new UserError(error.message) : error;
  } finally {
    asker?.close();
    await transport.close();
  }
}

function refuseMismatch(options: Options, canAsk: boolean): void {
  if (options.api === 'openshift') {
    if (options.clusterNetwork) throw new UserError('--cluster-network is for Cluster API: pass --api machineq.');
    if (options.cluster === undefined && !canAsk)
      throw new UserError("Pass --cluster: on OpenShift the cluster's infrastructureName, and elsewhere any name.");
    return;
  }
  const elsewhere = [
    ['--replicas', options.replicas, 'the MachineDeployment says how many'],
    ['--zone', options.zone, "the zone is the Machine's failureDomain"],
    ['--user-data', options.userData, 'the bootstrap provider makes the user data'],
    ['--user-data-secret', options.userDataSecret, "it is the Machine's bootstrap.dataSecretName"],
  ] as const;
  for (const [flag, value, why] of elsewhere)
    if (value !== undefined) throw new UserError(`${flag} has no effect with --api ${options.api}: ${why}.`);
}

async function compose(
  options: Options,
  transport: HttpTransport,
  aside: Terminal,
  asker?: Asker,
): Promise<InitResult> {
  const variable = (name: string): string | undefined => process.env[name] || undefined;
  const files = await readClientFiles(options);
  const userData = options.userData === undefined ? undefined : await readWhole(options.userData);
  const entry = await chooseCloud(
    files,
    {
      cloud: options.cloud ?? variable('OS_CLOUD'),
      region: options.region ?? variable('OS_REGION_NAME'),
      password: variable('OS_PASSWORD'),
    },
    asker,
  );
  const caPath = options.cacert ?? entry.caPath ?? variable('OS_CACERT');
  const ca = caPath === undefined ? undefined : await readCa(caPath, files.clouds.file);
  const from = [files.clouds.file, files.secure?.file].filter(Boolean).join(' and ');
  aside.print([plain(`Looking at cloud ${quoted(entry.name)}, from ${from}.`)]);

  const sessions = new Sessions({ transport: readOnly(transport), clock: systemClock, meter: noMeter });
  const session = sessions.for({ cloudsYaml: entry.cloudsYaml, cloudName: entry.name, trust: { ca } });
  const { api, single = false, replicas = 1, name = single ? 'worker-1' : 'workers' } = options;
  const { namespace = api === 'openshift' ? 'openshift-machine-api' : 'default' } = options;
  return init(cloudOf(session), { ...entry, ca }, { ...options, single, replicas, name, namespace, userData }, asker);
}

function write(yaml: string, file: string | undefined): void {
  if (file === undefined) return void process.stdout.write(yaml);
  try {
    writeFileSync(file, yaml, { mode: 0o600, flag: 'wx' });
  } catch (error) {
    throw new UserError(`Cannot write ${file}: ${messageOf(error)}.`);
  }
}
