import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

const injected = 'Use the Clock or Random that is passed in, so that a simulation can replay this code.';

/** Imports run downwards only. Folders in one row do not import each other. */
const LAYERS = [
  ['functions/create', 'functions/poll', 'functions/delete', 'functions/forward', 'shared/operations'],
  ['shared/reconcile', 'shared/monitoring'],
  ['shared/inventory', 'shared/machines'],
  ['shared/lifecycle'],
  ['shared/openstack', 'shared/kubernetes', 'shared/queue', 'shared/history'],
  ['shared/errors'],
  ['shared/text'],
  ['shared/platform'],
];

const layerRules = LAYERS.flatMap((row, depth) =>
  row.map((folder) => {
    const below = LAYERS.slice(depth + 1).flat();
    const above = [...LAYERS.slice(0, depth + 1).flat(), 'cli', 'infra', 'test', 'functions', 'lambda', 'simulator'];
    const names = above.filter((other) => other !== folder).map((other) => other.split('/').at(-1));
    const regex = `^(\\.\\./)+((shared/)?(${names.join('|')})/|(shared/)?(all|retry|index)\\.ts$)`;
    const message = `${folder} may import only from: ${below.join(', ') || 'itself'}.`;
    return {
      files: [`${folder}/**/*.ts`],
      rules: { 'no-restricted-imports': ['error', { patterns: [{ regex, message }] }] },
    };
  }),
);

export default defineConfig(
  { ignores: ['dist', 'cdk.out', 'coverage'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    files: ['{cli,functions,infra,shared}/**/*.{ts,tsx}'],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
    },
  },
  {
    files: ['{functions,shared}/**/*.ts'],
    ignores: ['shared/platform/**'],
    rules: {
      'no-restricted-globals': ['error', ...['setTimeout', 'setInterval'].map((name) => ({ name, message: injected }))],
      'no-restricted-properties': [
        'error',
        { object: 'Date', property: 'now', message: injected },
        { object: 'Math', property: 'random', message: injected },
      ],
    },
  },
  layerRules,
  {
    files: ['{functions,shared}/**/*.ts'],
    ignores: ['shared/lifecycle/{record,transitions}.ts', 'shared/simulator/**'],
    rules: {
      'no-restricted-syntax': [
        'error',
        { selector: 'ObjectExpression > Property[key.name="stage"]', message: 'Use a move from transitions.ts.' },
      ],
    },
  },
);
