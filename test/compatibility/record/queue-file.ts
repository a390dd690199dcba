import { join } from 'node:path';
import Database from 'libsql';
import { EmbeddedQueues } from '../../../shared/index.ts';
import { scratch } from '../../cli/child.ts';
import { type Loose, World } from '../../support/world.ts';

/** The path of a new `queues.db` that holds these messages. */
export async function queueFile(messages: Loose[]) {
  const [stateDir, { clock, random }] = [scratch(), new World({ start: false })];
  const queues = new EmbeddedQueues({ stateDir, clock, random });
  await queues.send(messages.map(({ message, ...rest }) => ({ ...rest, body: JSON.stringify(message) })));
  queues.close();
  const file = join(stateDir, 'queues.db');
  // The messages may still be in the write-ahead log.
  new Database(file).exec('PRAGMA wal_checkpoint(TRUNCATE)');
  return file;
}
