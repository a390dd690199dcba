import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import type { Release } from '../../contract/openstack/tenant.ts';

export type LabServer = 'openstack' | 'kubernetes';

const labDir = process.env.LAB_DIR || join(tmpdir(), 'machineq-lab');
const toolsDir = process.env.LAB_TOOLS || join(tmpdir(), 'machineq-lab-tools');

/** The lab's script refuses any other value. */
export const release = (process.env.LAB_RELEASE || 'zed') as Release;
const cloudDir = join(labDir, release === 'zed' ? 'openstack' : `openstack-${release}`);

export const kubeconfigPath = join(labDir, 'kubernetes/kubeconfig');
export const kubectlPath = join(toolsDir, 'bin/kubectl');

export function scriptOf(server: LabServer) {
  return fileURLToPath(new URL(`../servers/${server}`, import.meta.url));
}

/** Runs a verb of one of the scripts in test/lab/servers, and returns what it printed. */
export async function lab(server: LabServer, ...args: string[]) {
  return (await promisify(execFile)(scriptOf(server), args)).stdout;
}

export function cloudsYamlPath(project = 'demo') {
  return join(cloudDir, project === 'demo' ? 'clouds.yaml' : `clouds-${project}.yaml`);
}

/** Has the clouds `openstack` (password), `appcred` (application credential) and `admin`. */
export function cloudsYaml(project = 'demo') {
  return readFileSync(cloudsYamlPath(project), 'utf8');
}

/** Where a service of the lab reads further settings when it starts. */
export function settingsFolderOf(service: string) {
  return join(cloudDir, 'etc', `${service}.d`);
}

/** A file that steers one guest of the pretend hypervisor. */
export function guestFile(serverId: string, kind: 'console' | 'hang' | 'off') {
  return join(cloudDir, 'data/nova/guests', `${serverId}.${kind}`);
}

/** A file that steers the pretend load balancer provider. */
export function balancerFile(name: 'hold' | `failing/${string}`) {
  return join(cloudDir, 'data/octavia', name);
}
