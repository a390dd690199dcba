import { spawnSync } from 'node:child_process';
import { type LabServer, scriptOf } from './lab.ts';

function run(server: LabServer, verb: string) {
  const { status, error } = spawnSync(scriptOf(server), [verb], { stdio: ['ignore', 'inherit', 'inherit'] });
  if (status === 0) return;
  const hint = server === 'openstack' && verb === 'install' ? ' It needs Debian 12, and root: run it with sudo.' : '';
  throw new Error(`"test/lab/servers/${server} ${verb}" failed.${hint}`, { cause: error });
}

function stateOf(server: LabServer) {
  const { status, stdout } = spawnSync(scriptOf(server), ['status'], { encoding: 'utf8' });
  if (status === 0) return 'up';
  return /\brunning\b/.test(stdout) ? 'partly up' : 'down';
}

/** Starts what is not running. A lab that somebody else started, even in part, is left up afterwards. */
export default function setUpLab() {
  const started: LabServer[] = [];
  const stop = () => {
    for (const server of started) run(server, 'down');
  };
  try {
    for (const server of ['kubernetes', 'openstack'] as const) {
      const state = stateOf(server);
      if (state === 'up') continue;
      run(server, 'install');
      if (state === 'down') started.push(server);
      run(server, 'up');
    }
  } catch (error) {
    stop();
    throw error;
  }
  return stop;
}
