import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';

const LISTEN = '0A';

/** The TCP ports that a process listens on, from Linux's /proc. */
export function listeningPorts(pid: number) {
  const held = new Set(readdirSync(`/proc/${pid}/fd`).map((fd) => targetOf(`/proc/${pid}/fd/${fd}`)));
  return [`/proc/${pid}/net/tcp`, `/proc/${pid}/net/tcp6`]
    .filter((table) => existsSync(table))
    .flatMap((table) => readFileSync(table, 'utf8').split('\n'))
    .map((row) => row.trim().split(/\s+/))
    .filter((columns) => columns[3] === LISTEN && held.has(`socket:[${columns[9]}]`))
    .map((columns) => parseInt(columns[1]!.split(':')[1]!, 16));
}

function targetOf(link: string) {
  try {
    return readlinkSync(link);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return 'closed since it was listed';
    throw error;
  }
}
