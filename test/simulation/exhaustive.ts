import type { Violation } from './checker.ts';
import type { DialectName, Shape } from './dialects.ts';
import { People } from './people.ts';
import { type Call, type Fault, FAULTS } from './process.ts';
import { settle, wind } from './settle.ts';
import { type Bug, Stage } from './stage.ts';

export interface Script {
  dialect: DialectName;
  shape: Shape;
  /** By the number of the call that each strikes. */
  faults: [number, Fault][];
}

export interface Result {
  violation?: Violation;
  trace?: string[];
  /** Every outside call made while the Machine existed. */
  calls: Call[];
}

/** A read has no effect to lose or to delay, and a crash on either side of it is the same crash. */
export function faultsFor({ writes }: Call): readonly Fault[] {
  return writes ? FAULTS : ['crash-before', 'fail'];
}

/** Creates and deletes one Machine, with the given faults and no others. */
export async function runScript(
  { dialect, shape, faults }: Script,
  { traced, bug }: { traced?: boolean; bug?: Bug } = {},
): Promise<Result> {
  const stage = new Stage({ seed: 1, dialect, traced, bug });
  const people = new People(stage);
  const calls: Call[] = [];
  const struck = new Map(faults);
  stage.faultFor = (call) => (stage.checker.lives.size > 0 ? struck.get(calls.push(call) - 1) : undefined);
  people.create('m0', shape);
  stage.start();

  await settle(stage);
  if (stage.checker.failures.length === 0 && stage.cloud.history().length === 0)
    stage.checker.violate('everything settles', 'no server was booted');
  if (!stage.checker.violation) await wind(stage, people);
  stage.end();
  return { violation: stage.checker.violation, trace: stage.trace, calls };
}

/** Each way to add one more fault to a script, after its last. */
export function extensionsOf(script: Script, { calls }: Result): Script[] {
  const from = (script.faults.at(-1)?.[0] ?? -1) + 1;
  return calls
    .slice(from)
    .flatMap((call, offset) =>
      faultsFor(call).map((fault): Script => ({ ...script, faults: [...script.faults, [from + offset, fault]] })),
    );
}

export function scriptText({ dialect, shape, faults }: Script) {
  return [dialect, shape, ...faults.map((fault) => fault.join('@'))].join(',');
}

export function parseScript(text: string): Script {
  const [dialect, shape, ...faults] = text.split(',');
  return {
    dialect,
    shape,
    faults: faults.map((one) => one.split('@')).map(([at, fault]) => [Number(at), fault]),
  } as Script;
}
