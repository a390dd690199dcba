import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

const MINUTE = 60_000;

/** The limit only ends a hang, so it is far beyond what the slowest host needs. */
const offline = (limitMs: number) => ({
  exclude: ['test/lab/**'],
  globalSetup: ['test/cli/global-setup.ts'],
  testTimeout: limitMs,
  hookTimeout: limitMs,
  // Gives up before the test does, so that the failure says what was awaited.
  expect: { poll: { timeout: limitMs / 2, interval: 25 } },
  // Loading the controller anew for each file would take longer than most files' tests.
  isolate: false,
  // The scenarios make much short-lived garbage.
  execArgv: ['--max-semi-space-size=64'],
  unstubEnvs: true,
  restoreMocks: true,
  env: { AWS_EC2_METADATA_DISABLED: 'true', AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true' },
  maxWorkers: availableParallelism(),
});

const inChromium = { ...offline(4 * MINUTE), globalSetup: [] };

/** These run in both shapes: see test/support/world.ts. */
const onLambda = {
  ...offline(40 * MINUTE),
  include: ['test/scenario/incidents.test.ts', 'test/scenario/field-failures/*.{test,long}.ts'],
  globalSetup: [],
  provide: { shape: 'lambda' as const },
};

const onTheLab = {
  globalSetup: ['test/lab/support/global-setup.ts'],
  // The files share one cloud, and some take parts of it down.
  fileParallelism: false,
  testTimeout: 300_000,
  hookTimeout: 300_000,
};

/** With these, `.ci/run` would take about an hour. */
const SLOW_ON_THE_LAB = [
  'test/lab/{capacity,capo-fields,care,controller-manager,resources,sqs-commands,survival,switch-over}.test.ts',
];

export default defineConfig({
  test: {
    projects: [
      { test: { name: 'offline', include: ['test/**/*.test.ts'], ...offline(10 * MINUTE) } },
      { test: { name: 'long', include: ['test/**/*.long.ts'], ...offline(40 * MINUTE) } },
      { test: { name: 'lambda', ...onLambda } },
      { test: { name: 'browser', include: ['test/browser/*.browser.ts'], ...inChromium } },
      { test: { name: 'lab', include: ['test/lab/**/*.test.ts'], ...onTheLab } },
      { test: { name: 'lab-core', include: ['test/lab/**/*.test.ts'], exclude: SLOW_ON_THE_LAB, ...onTheLab } },
      { test: { name: 'soak', include: ['test/lab/**/*.soak.ts'], ...onTheLab } },
    ],
  },
});
