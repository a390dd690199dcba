import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { App } from 'aws-cdk-lib';
import { createStack } from '../../infra/stack.ts';
import { packageRoot } from '../../shared/platform/package-root.ts';

// eslint-disable-next-line @typescript-eslint/no-explicit-any
export type Cfn = any;

export const CERTIFICATE = btoa('-----BEGIN CERTIFICATE-----\nc2FtcGxl\n-----END CERTIFICATE-----\n');
export const PLAIN = { kubeconfigSecret: 'machineq/prod-config', namespace: 'machines' };
/** Takes the other branch of every choice that PLAIN makes, with each value as `-c` would give it. */
export const ELABORATE = {
  stackName: 'machineq-eks',
  eksClusterName: 'prod',
  eksEndpoint: 'https://cluster.test',
  eksCertificateAuthority: CERTIFICATE,
  forwarderIssuerUrl: 'https://issuer.test/id/AB12',
  forwarderServiceAccountNamespace: 'machineq-system',
  vpcId: 'vpc-0a1b2c3d',
  subnetIds: 'subnet-0a1b2c3d,subnet-4e5f6a7b',
  allNamespaces: 'true',
  allowedSecretNamespaces: 'shared,vault',
  stuckAfter: '5m',
  bootGrace: '90s',
  buildDeadline: '0',
  pciAliases: 'a100=nvidia.com/gpu, mi210=amd.com/gpu',
  joinDeadline: '1h',
  drainDeadline: '20m',
  selector: 'pool in (a,b)',
  takeOver: 'true',
  linkNodes: 'true',
  protectSecrets: 'false',
  repair: 'true',
  logLevel: 'debug',
  maxConcurrency: '7',
  maxCloudCalls: '6',
  memorySize: '512',
  logRetention: '7',
  alarmEmail: 'oncall@example.com',
  notifyUrlSecret: 'machineq/webhook',
  uiUrl: 'https://machineq.example.com',
};

export function bundle() {
  execFileSync(process.execPath, ['--import', 'tsx', 'infra/bundle.ts'], { cwd: packageRoot() });
}

let folder: string | undefined;

/** An app that writes under a temporary folder, which `removeAssemblies` deletes. */
export function newApp(context: Record<string, unknown> = {}) {
  folder ??= mkdtempSync(join(tmpdir(), 'machineq-cdk-'));
  return new App({ outdir: mkdtempSync(join(folder, 'out-')), context });
}

export function removeAssemblies() {
  if (folder) rmSync(folder, { recursive: true, force: true });
  folder = undefined;
}

/** The checkout's app with these settings. */
export function synthesize(context: Record<string, unknown>) {
  const app = newApp(context);
  const { stackName } = createStack(app);
  return readAssembly(app.synth().directory, stackName);
}

export function readAssembly(dir: string, stackName: string) {
  const read = (file: string): Cfn => JSON.parse(readFileSync(join(dir, file), 'utf8'));
  return {
    templateFile: join(dir, `${stackName}.template.json`),
    template: read(`${stackName}.template.json`),
    /** The folder that would be uploaded under this key. */
    assetDir(objectKey: string) {
      const assets: Cfn[] = Object.values(read(`${stackName}.assets.json`).files);
      const asset = assets.find(({ destinations }) =>
        Object.values<Cfn>(destinations).some((destination) => destination.objectKey === objectKey),
      );
      return join(dir, asset.source.path);
    },
  };
}
export type Assembly = ReturnType<typeof readAssembly>;

export function resourcesOf(template: Cfn, type: string): Cfn[] {
  const all = Object.entries<Cfn>(template.Resources).map(([id, resource]) => ({ id, ...resource }));
  return all.filter(({ Type }) => Type === type);
}

/** Everything that the template's policies say about this role. */
export function statementsOf(template: Cfn, roleId: string): Cfn[] {
  const { ManagedPolicyArns, Policies } = template.Resources[roleId].Properties;
  if (ManagedPolicyArns || Policies) throw new Error(`${roleId} has policies that are not read here`);
  return resourcesOf(template, 'AWS::IAM::Policy')
    .filter(({ Properties }) => Properties.Roles.some(({ Ref }: Cfn) => Ref === roleId))
    .flatMap(({ Properties }) => Properties.PolicyDocument.Statement);
}

/** Evaluates intrinsic functions. `lookUp` gets `Id` for a Ref and `Id.Name` for an attribute. */
export function resolve(value: Cfn, lookUp: (name: string) => string): Cfn {
  if (Array.isArray(value)) return value.map((item) => resolve(item, lookUp));
  if (typeof value !== 'object' || value === null) return value;
  if (value.Ref) return lookUp(value.Ref);
  if (value['Fn::GetAtt']) return lookUp(value['Fn::GetAtt'].join('.'));
  if (value['Fn::Join']) return resolve(value['Fn::Join'][1], lookUp).join(value['Fn::Join'][0]);
  const unknown = Object.keys(value).find((key) => key.startsWith('Fn::'));
  if (unknown) throw new Error(`${unknown} is not evaluated here`);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, resolve(item, lookUp)]));
}
