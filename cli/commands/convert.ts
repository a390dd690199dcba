import { type Command, Option } from 'commander';
import { toYaml } from '../../infra/kubernetes/manifest.ts';
import { type CapoVersion, convertTemplate } from '../../shared/machines/cluster-api/convert.ts';
import { readManifests } from '../../shared/operations/validate/manifests.ts';
import { error } from '../../shared/operations/validate/problems.ts';
import { UserError } from '../../shared/platform/user-error.ts';
import { counted } from '../../shared/text/counted.ts';
import type { Json } from '../../shared/text/json.ts';
import { EXIT } from '../exit-codes.ts';
import { type Notes, withNotes } from '../help.ts';
import { readSources } from '../read-sources.ts';
import { Terminal } from '../terminal/terminal.ts';
import { problemLine } from '../views/validate.ts';

const NOTES: Notes = {
  about:
    'It calls nothing. Objects of other kinds are left out. If anything cannot be carried over, it prints no template.',
  exits: { 1: 'something cannot be carried over', 2: 'a file cannot be read, or there is no template', 3: undefined },
  examples: ['kubectl get openstackmachinetemplate workers -o yaml | machineq convert | kubectl apply -f -'],
};

export function addConvert(program: Command): void {
  const command = program
    .command('convert')
    .description('turn each OpenStackMachineTemplate into a MachineqMachineTemplate, and the reverse')
    .argument('[file...]', 'YAML or JSON, or - for standard input (the default)')
    .addOption(
      new Option(
        '--capo-version <version>',
        'the version of the OpenStackMachineTemplates that it prints (default: what each was converted from, or v1beta2)',
      ).choices(['v1beta1', 'v1beta2']),
    );
  withNotes(command, NOTES).action(convert);
}

async function convert(files: string[], { capoVersion }: { capoVersion?: CapoVersion }): Promise<void> {
  if (files.length === 0 && process.stdin.isTTY) throw new UserError('Name a file, or pipe a template in.');
  const contents = (await readSources(files.length > 0 ? files : ['-'])).map(readManifests);
  const problems = contents.flatMap((one) => one.problems);
  const templates: Json[] = [];
  let others = 0;
  for (const manifest of contents.flatMap((one) => one.manifests)) {
    const conversion = convertTemplate(manifest.value, capoVersion);
    if (!conversion) others++;
    else if ('template' in conversion) templates.push(conversion.template);
    else problems.push(...conversion.refusals.map(({ path, message }) => manifest.place(error(path, message))));
  }

  const aside = new Terminal(process.stderr);
  aside.print(problems.map((problem) => problemLine(aside, problem)));
  if (problems.some(({ severity }) => severity === 'error')) {
    process.exitCode = contents.every(({ readable }) => readable) ? EXIT.problems : EXIT.usage;
    return;
  }
  if (templates.length === 0) throw new UserError('Found no OpenStackMachineTemplate or MachineqMachineTemplate.');
  if (others > 0)
    aside.print([`Left out ${counted(others, 'object')} that ${others > 1 ? 'are' : 'is'} no such template.`]);
  process.stdout.write(toYaml(templates));
}
