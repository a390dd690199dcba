import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';

const ROOT = join(import.meta.dirname, '../../..');
/** Users only pass this on: its members are the controller's own. */
const OPAQUE = ['Runtime'];

/** The names that the package and the Lambda bundle export, with the public members of each class and interface. */
export function exported() {
  const { exports } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  const sourceOf = (path: string) => join(ROOT, exports[path].default.replace(/^\.\/dist\/(.*)\.js$/, '$1.ts'));
  const entries = {
    machineq: sourceOf('.'),
    'machineq/cdk': sourceOf('./cdk'),
    lambda: join(ROOT, 'functions/lambda/index.ts'),
  };
  const options = { noLib: true, types: [], allowImportingTsExtensions: true, target: ts.ScriptTarget.ES2023 };
  // Reading the dependencies' types would take many seconds.
  const host: ts.CompilerHost = {
    ...ts.createCompilerHost(options),
    resolveModuleNameLiterals: (names, from) =>
      names.map(({ text }) => ({
        resolvedModule: text.startsWith('.')
          ? { resolvedFileName: join(dirname(from), text), extension: '.ts' }
          : undefined,
      })),
  };
  const program = ts.createProgram(Object.values(entries), options, host);
  const checker = program.getTypeChecker();

  const describe = (alias: ts.Symbol) => {
    const symbol = alias.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(alias) : alias;
    const isValue = symbol.flags & ts.SymbolFlags.Value && !alias.declarations?.some(ts.isTypeOnlyExportDeclaration);
    const hasMembers = symbol.flags & ts.SymbolFlags.Type && !OPAQUE.includes(alias.name);
    const members = (hasMembers ? checker.getDeclaredTypeOfSymbol(symbol).getProperties() : [])
      .filter((one) => !(ts.getCombinedModifierFlags(one.declarations![0]!) & ts.ModifierFlags.Private))
      .map(({ name, flags }) => `${alias.name}.${name}${flags & ts.SymbolFlags.Optional ? '?' : ''}`);
    return [`${isValue ? 'value' : 'type'} ${alias.name}`, ...members];
  };
  const namesIn = (file: string) =>
    checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)!)!).flatMap(describe);
  return Object.fromEntries(Object.entries(entries).map(([name, file]) => [name, namesIn(file)]));
}
