import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

const injected = 'Use the Clock or Random that is passed in, so that a simulation can replay this code.';

export default defineConfig(
  { ignores: ['dist', 'cdk.out', 'coverage'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    files: ['{cli,functions,infra,shared}/**/*.ts'],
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
);
