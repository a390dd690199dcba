import { describe, expect, test } from 'vitest';
import { allCommands, callsIn, commandFaults, examplesIn, refusalOf } from './commands.ts';
import { linkFaults, linksIn } from './links.ts';
import { validateExamples } from './objects.ts';
import { MANUAL, pageOf } from './pages.ts';

describe('the manual', () => {
  test('every command line is one that machineq takes', () => {
    expect(MANUAL.flatMap(examplesIn).length).toBeGreaterThan(100);
    expect(MANUAL.flatMap(commandFaults).join('\n')).toBe('');
  });

  test('every YAML example passes validate, without a warning', () => {
    const results = MANUAL.map(validateExamples);
    expect(results.flatMap(({ faults }) => faults).join('\n')).toBe('');
    expect(results.flatMap(({ kinds }) => kinds)).toEqual(
      expect.arrayContaining(['Machine', 'MachineSet', 'MachineqMachineTemplate']),
    );
  });

  test('every link leads to a file and a heading', () => {
    expect(MANUAL.flatMap(linkFaults).join('\n')).toBe('');
  });

  test('the README links to every page', () => {
    const [readme, ...pages] = MANUAL;
    const linked = linksIn(readme!).map(({ target }) => target);
    const missing = pages.filter(({ file }) => !linked.includes(file));
    expect(missing.map(({ file }) => `README.md has no link to ${file}: add it to the table of pages.`)).toEqual([]);
  });
});

test('each kind of fault is found, and said with its line', () => {
  const page = pageOf(
    'docs/sample.md',
    [
      '# A `title`',
      '',
      'See [this](#a-title), [that](#a-titel), `machineq explain` and',
      '[more](none.md), or `machineq dlq lst`.',
      '',
      '```sh',
      'A=1 machineq run --stack NAME --stuck-after 5m > out # --fine',
      'cat f | machineq freeze --reason "a | b" \\',
      '  --for soon',
      'echo "$(machineq explain)"',
      '```',
      '',
      '```yaml',
      'apiVersion: infrastructure.cluster.x-k8s.io/v1beta2',
      'kind: MachineqMachine',
      'metadata: { name: a }',
      'spec: { flavor: { id: a }, image: { id: b }, trunc: true }',
      '```',
    ].join('\n'),
  );
  expect([...linkFaults(page), ...commandFaults(page), ...validateExamples(page).faults]).toEqual(
    [
      /^docs\/sample.md:3: the link #a-titel .* Did you mean "a-title"/,
      /:4: the link none.md .* there is no docs\/none.md/,
      /:4: "machineq dlq lst" is refused: unknown command 'lst'/,
      /:8: .* is refused: option '--for <duration>' argument 'soon' is invalid/,
      /:10: "machineq explain" is refused: missing required argument/,
      /:17: MachineqMachine\/a: spec.trunc: is not a known field/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
});

describe('the help', () => {
  test('a description is a phrase: it starts with a small letter, and has no full stop at its end', () => {
    const faults = allCommands().flatMap((command) =>
      [['', command.description()], ...command.options.map(({ long, description }) => [` ${long}`, description])]
        .filter(([, description]) => !description || /^[A-Z][a-z]+ |\.$/.test(description))
        .map(([flag, description]) => `${command.name()}${flag}: "${description}"`),
    );
    expect(faults).toEqual([]);
  });

  test('every example is one that machineq takes', () => {
    const calls = allCommands().flatMap((command) => {
      let help = '';
      command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
      return (help.split('\nExamples:\n')[1] ?? '').split('\n').flatMap(callsIn);
    });
    expect(calls.length).toBeGreaterThan(15);
    const refused = calls.map((args) => [args.join(' '), refusalOf(args)]).filter(([, refusal]) => refusal);
    expect(refused).toEqual([]);
  });
});
