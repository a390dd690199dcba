import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { parseAllDocuments } from 'yaml';
import { CHART_DIR } from '../../../infra/kubernetes/chart-files.ts';
import type { Json } from '../../contract/kubernetes-api.ts';
import { condaProgram } from './conda.ts';

/** The real helm, which knows only `home` and the kubeconfig that it is given. */
export async function openHelm(home: string, kubeconfig = join(home, 'no-cluster')) {
  const program = await condaProgram('helm', 'kubernetes-helm=4');
  const helm = (args: string[], values?: object) => {
    const env = { HOME: home, KUBECONFIG: kubeconfig };
    const all = values ? [...args, '--values', '-'] : args;
    const running = promisify(execFile)(program, all, { env, maxBuffer: 2 ** 26 });
    running.child.stdin!.end(values && JSON.stringify(values));
    return running;
  };
  const template = async (namespace: string, values: object): Promise<Json[]> => {
    const { stdout } = await helm(['template', 'machineq', CHART_DIR, '--namespace', namespace], values);
    return parseAllDocuments(stdout, { version: '1.1' }).flatMap((document) => document.toJS() ?? []);
  };
  return { helm, template };
}
