import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { validationView } from '../../cli/views/validate.ts';
import { MAX_FILE_BYTES } from '../../shared/operations/validate/manifests.ts';
import { validateOffline } from '../../shared/operations/validate/offline.ts';
import { reportOf } from '../../shared/operations/validate/report.ts';
import { packageRoot } from '../../shared/platform/package-root.ts';
import { sampleMachine, sampleSecrets } from '../../shared/simulator/samples.ts';
import { PIPE, WORKERS } from './support.ts';

const SPEC = 'spec.template.spec.providerSpec.value';
const check = (text: string | Buffer) => reportOf(validateOffline([{ file: 'f.yaml', bytes: Buffer.from(text) }]));
const said = (text: string | Buffer) => validationView(PIPE, check(text));
const findings = (text: string) => check(text).problems.map(({ severity, line, field }) => [severity, line, field]);

describe('files as people save them', () => {
  const forms = (text: string): Record<string, string | Buffer> => {
    const set = parse(text);
    const live = { uid: 'a', resourceVersion: '5', creationTimestamp: '2026-01-01T00:00:00Z', managedFields: [] };
    return {
      'a BOM and CRLF': `\ufeff${text.replaceAll('\n', '\r\n')}`,
      'lone carriage returns': text.replaceAll('\n', '\r'),
      'UTF-16': Buffer.from(`\ufeff${text}`, 'utf16le'),
      'comments and empty documents': `# workers\n---\n---\n${text}---\n# end\n`,
      'yes for true': text.replace('trunk: true', 'trunk: yes'),
      'an anchor': text.replace('name: workers', 'name: &n workers').replace('- name: workers', '- name: *n'),
      'JSON with tabs': JSON.stringify(set, undefined, '\t'),
      'a stream of JSON': [sampleSecrets('')[0], set].map((one) => JSON.stringify(one, undefined, 2)).join('\n'),
      'kubectl get': stringify({
        kind: 'List',
        items: [{ ...set, metadata: { ...set.metadata, ...live }, status: {} }],
      }),
      "the API's own list": stringify({
        apiVersion: set.apiVersion,
        kind: 'MachineSetList',
        items: [{ metadata: set.metadata, spec: set.spec }],
      }),
    };
  };
  const faulty = forms(WORKERS.replace('diskSize: 20', 'diskSize: big'));
  test.each(Object.entries(forms(WORKERS)))('%s', (form, text) => {
    expect(check(text)).toMatchObject({ valid: true, checked: { MachineSet: 1 }, problems: [] });
    const file = faulty[form]!;
    const [problem, ...others] = check(file).problems;
    expect([problem!.field, others]).toEqual([`${SPEC}.rootVolume.diskSize`, []]);
    const lines = file.toString('utf16le').split(/\r\n?|\n/);
    expect(lines[problem!.line! - 1]!.slice(problem!.column! - 1)).toMatch(/^"?diskSize/);
  });
});

test('a slip is named with its file, line, column, field and a suggestion', () => {
  expect(said(WORKERS.replace('flavor:', 'flavour:'))).toEqual([
    `f.yaml:18:9: error: MachineSet/workers: ${SPEC}.flavor: is required.`,
    `f.yaml:24:11: warning: MachineSet/workers: ${SPEC}.flavour: is not a known field, and is ignored. Did you mean "flavor"?`,
    'Checked 1 MachineSet: 1 error, 1 warning.',
  ]);
});

test('a field is found in another letter case, and where it was merged from', () => {
  const shouted = WORKERS.replace('rootVolume:', 'ROOTVOLUME:').replace('diskSize: 20', 'disksize: -1');
  expect(findings(shouted)).toEqual([['error', 28, `${SPEC}.rootVolume.diskSize`]]);
  const merged = `status: &base\n  keyName: [7]\n${WORKERS.replace('trunk: true', '<<: *base')}`;
  expect(findings(merged)).toEqual([['error', 2, `${SPEC}.keyName`]]);
});

test.each([
  ['kind: MachineSet', 'kind: Machineset', 'error', 2, /Did you mean "MachineSet"/],
  ['kind: MachineSet', 'kind: Machine-Group', 'error', 2, /Did you mean "MachineSet"/],
  ['kind: MachineSet', '#', 'error', 1, /is required/],
  ['io/v1beta1', 'io/v1', 'error', 1, /Did you mean "machine.openshift.io\/v1beta1"/],
  ['machine.openshift.io/v1', 'machines.openshift.io/v1', 'error', 1, /Did you mean/],
  ['name: workers', 'name: Workers', 'error', 4, /lower-case/],
  ['name: workers', '#', 'error', 3, /is required/],
  ['replicas: 3', 'replicas: "3"', 'error', 7, /whole number/],
  ['replicas: 3', 'replica: 3', 'warning', 7, /Did you mean "replicas"/],
  ['machineset: workers', 'machineset: infra', 'error', 10, /does not match the template, where it is "workers"/],
  [/matchLabels:\n.*/, 'matchExpressions: [{ key: a, operator: Exists }]', 'error', 9, /no such label/],
  [/matchLabels:\n.*/, 'matchLabels: {}', 'error', 8, /needs matchLabels/],
  ['api-cluster: demo', 'api-clustr: demo', 'error', 13, /needs the label .* Is ".*api-clustr" meant/],
  ['api-cluster: demo', 'api-cluster: 12', 'error', 14, /in quotes/],
  ['trunk: true', 'image: other', 'warning', 26, /also on line 25/],
  ['trunk: true', 'floatingIP: 192.0.2.1', 'warning', 26, /only one of the 3 replicas/],
])('%s changed to %s', (from, to, severity, line, words) => {
  expect(check(WORKERS.replace(from, to)).problems).toMatchObject([
    { severity, line, message: expect.stringMatching(words) },
  ]);
});

test('two objects without a separator, or with one name, are noticed', () => {
  expect(said(WORKERS + WORKERS).join('\n')).toContain('Is a "---" missing');
  expect(said(`${WORKERS}---\n${WORKERS}`)[0]).toContain('is also at f.yaml:1');
});

test('other kinds are skipped and counted, and a file of only those does not pass', () => {
  const others = [
    ...sampleSecrets('password: hunter2'),
    { apiVersion: 'machine.openshift.io/v1beta1', kind: 'MachineHealthCheck' },
    { apiVersion: 'machineconfiguration.openshift.io/v1', kind: 'MachineConfig' },
  ].map((object) => stringify(object));
  expect(said([stringify(sampleMachine('a')), ...others].join('---\n'))).toEqual([
    'Checked 1 Machine: 0 errors, 0 warnings. Skipped: 2 Secret, 1 MachineHealthCheck, 1 MachineConfig.',
  ]);
  expect(check(others.join('---\n'))).toMatchObject({ valid: false, errors: 0 });
  expect(check('')).toMatchObject({ valid: false });
});

test("a file's text stays text", () => {
  const lines = said(WORKERS.replace('trunk:', '"\\e[2Jx":'));
  expect(lines[0]).toContain('[2Jx');
  expect(lines.join('')).not.toContain('\x1b');
});

const doubling = Array.from({ length: 40 }, (_, i) => `a${i + 1}: &a${i + 1} [*a${i}, *a${i}]`).join('\n');
test.each([
  ['an alias bomb', `a0: &a0 x\n${doubling}`, /aliases expand to more than 4 MiB/],
  ['a long text used often', `a: &a ${'x'.repeat(100_000)}\nb: [${'*a,'.repeat(900)}]`, /aliases expand/],
  ['too many aliases', `a: &a x\nb: [${'*a,'.repeat(1001)}]`, /more than 1000 aliases/],
  ['an alias of itself', 'a: &a [*a]', /1:8: .*inside its own anchor/],
  ['an alias of nothing', 'a: *b', /1:4: .*no anchor/],
  ['100,000 brackets', '['.repeat(100_000), /nested more than 64 levels/],
  ['100,000 dashes', '- '.repeat(100_000), /nested more than 64 levels/],
  ['depth by aliases', `a: &a ${'['.repeat(40)}${']'.repeat(40)}\nb: ${'['.repeat(40)}*a${']'.repeat(40)}`, /nested/],
  ['too many documents', '---\n'.repeat(10_001), /more than 10000 documents/],
  ['too many tokens', `[${'\n'.repeat(1_500_000)}]`, /more than 1500000 tokens/],
  ['a huge file', Buffer.alloc(MAX_FILE_BYTES + 1, 'a'), /larger than 4 MiB/],
  ['a binary file', Buffer.from([0x1f, 0x8b, 8, 0, 0]), /not text/],
  ['a tab', 'a:\n\tpassword: hunter2', /^f.yaml:2:1: error: not valid YAML \(tab as indent\).$/],
  ['a Markdown fence', `\`\`\`yaml\n${WORKERS}\`\`\`\n`, /Remove the Markdown fence/],
  ['a no-break space', WORKERS.replace('kind: ', 'kind:\u00a0'), /^f.yaml:2:.*no-break space/],
  ['a comment in JSON', '// workers\n{\n"kind": "Machine"\n}', /A comment starts with/],
  ['prose', 'hello', /not a Kubernetes object/],
])('%s is refused', (_, text, words) => {
  expect(said(text)).toEqual([expect.stringMatching(words), 'Found no Machine or MachineSet to check.']);
});

const SAMPLES = join(packageRoot(), '../shared/upstream/samples');

test.skipIf(!existsSync(SAMPLES))('published samples are understood, or refused for a named reason', () => {
  const filledIn = (text: string) =>
    (/^\[source,yaml\]\n-{4}\n([^]*?)^-{4}/m.exec(text)?.[1] ?? text)
      .replace(/ <\d>$/gm, '')
      .replace(/\{\{[^}]*prefix\}\}/g, 'machine.openshift.io')
      .replace(/<[^<>]*replicas>/g, '2')
      .replace(/<[^<>]* IP>/g, '192.0.2.1')
      .replace(/<[^<>]+>|\{\{[^}]+\}\}/g, 'filled');
  const files = readdirSync(SAMPLES).filter((name) => name.startsWith('machine'));
  expect(files.length).toBeGreaterThanOrEqual(4);
  for (const name of files) {
    const { checked, problems } = check(filledIn(readFileSync(join(SAMPLES, name), 'utf8')));
    const refused = problems.filter(({ severity }) => severity === 'error').map(({ field }) => field?.split('.').pop());
    // The one from before the API had its present name also predates cloudsSecret, and lists a group as bare text.
    const reasons = name.includes('4.2')
      ? ['apiVersion', 'labels', 'cloudsSecret', 'cloudName', 'securityGroups[0]']
      : [];
    expect(Object.keys(checked), name).toHaveLength(1);
    expect(new Set(refused), name).toEqual(new Set(reasons));
  }
});
