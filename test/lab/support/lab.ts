import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

export type LabServer = 'openstack' | 'kubernetes';

const labDir = process.env.LAB_DIR || join(tmpdir(), 'machineq-lab');
const toolsDir = process.env.LAB_TOOLS || join(tmpdir(), 'machineq-lab-tools');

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
  return join(labDir, 'openstack', project === 'demo' ? 'clouds.yaml' : `clouds-${project}.yaml`);
}

/** Has the clouds `openstack` (password), `appcred` (application credential) and `admin`. */
export function cloudsYaml(project = 'demo') {
  return readFileSync(cloudsYamlPath(project), 'utf8');
}

/** Where a service of the lab reads further settings when it starts. */
export function settingsFolderOf(service: string) {
  return join(labDir, 'openstack/etc', `${service}.d`);
}

/** A file that steers one guest of the pretend hypervisor. */
export function guestFile(serverId: string, kind: 'console' | 'hang' | 'off') {
  return join(labDir, 'openstack/data/nova/guests', `${serverId}.${kind}`);
}
