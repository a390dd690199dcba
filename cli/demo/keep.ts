import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { packageRoot } from '../../shared/platform/package-root.ts';
import { SAMPLE_NAMESPACE, sampleMachine } from '../../shared/simulator/samples.ts';
import { type Canvas, paragraph } from '../terminal/text.ts';
import { shellWord } from '../views/words.ts';
import type { Stage } from './stage.ts';
import { mendsOn } from './troubles.ts';

/** What to suggest, such as `status --watch`. Each is printed with the flags that point it at the demo. */
const MACHINEQ_COMMANDS: readonly string[] = [
  'status --watch',
  'dlq list',
  'explain worker-7',
  'history',
  'freeze',
  'unfreeze',
];

/** Writes a sample Machine, and returns lines that tell how to use the stage. Commands are never wrapped. */
export function handOver(canvas: Canvas, { folder, kubeconfig, stateDir }: Stage, logFile: string): string[] {
  const sample = join(folder, 'machine.yaml');
  writeFileSync(sample, stringify(sampleMachine('my-worker')));
  const flags = `--kubeconfig ${shellWord(kubeconfig)} --namespace ${SAMPLE_NAMESPACE} --state-dir ${shellWord(stateDir)}`;
  const commands = [
    `export KUBECONFIG=${shellWord(kubeconfig)}`,
    'kubectl get machines',
    'kubectl describe machine worker-7',
    // The simulated cluster publishes no OpenAPI document for kubectl to validate against.
    `kubectl apply --validate=false -f ${shellWord(sample)}`,
    `kubectl delete -f ${shellWord(sample)}`,
    ...MACHINEQ_COMMANDS.map((command) => `${invocation()} ${command} ${flags}`),
    `tail ${shellWord(logFile)}`,
  ];
  return [
    '',
    ...paragraph(canvas, {
      text: 'The fleet and the controller stay up until Ctrl-C. In another terminal:',
      tone: 'strong',
    }),
    ...commands.map((command) => `  ${command}`),
  ];
}

/** The console's address, and how to mend what it shows. */
export function consoleLines(canvas: Canvas, stage: Stage, url: string): string[] {
  return [
    '',
    ...paragraph(canvas, { text: 'Open the console, and look at its dead letters:', tone: 'strong' }),
    `  ${url}`,
    ...mendsOn(stage).flatMap(({ words, command }, at) => [
      '',
      ...paragraph(canvas, `${at + 1}. ${words}`, { indent: 2 }),
      ...(command ? [`     ${command}`] : []),
    ]),
  ];
}

/** Starts this same program from any folder, whether it runs from its sources or was installed. */
function invocation(): string {
  const main = process.argv[1] ?? '';
  const runner = main.endsWith('.ts') ? join(packageRoot(), 'node_modules', '.bin', 'tsx') : 'node';
  return [runner, main].map(shellWord).join(' ');
}
