import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** The two longest files go first, or they would run on alone at the end. */
class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const isLong = ({ moduleId }: TestSpecification) => Number(/(singles|demo)\.test\.ts$/.test(moduleId));
    return (await super.sort(files)).sort((a, b) => isLong(b) - isLong(a));
  }
}

const onTheLab = {
  globalSetup: ['test/lab/support/global-setup.ts'],
  // The files share one cloud, and some take parts of it down.
  fileParallelism: false,
  testTimeout: 300_000,
  hookTimeout: 300_000,
};

export default defineConfig({
  test: {
    sequence: { sequencer: LongestFirst },
    projects: [
      {
        test: {
          name: 'offline',
          include: ['test/**/*.test.ts'],
          exclude: ['test/lab/**'],
          testTimeout: 60_000,
          // Loading the controller anew for each file would take longer than most files' tests.
          isolate: false,
          // The scenarios make much short-lived garbage.
          execArgv: ['--max-semi-space-size=64'],
          unstubEnvs: true,
          restoreMocks: true,
          env: { AWS_EC2_METADATA_DISABLED: 'true', AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true' },
          maxWorkers: availableParallelism() + 1,
        },
      },
      { test: { name: 'lab', include: ['test/lab/**/*.test.ts'], ...onTheLab } },
      { test: { name: 'soak', include: ['test/lab/**/*.soak.ts'], ...onTheLab } },
    ],
  },
});
