import { defineConfig } from 'vitest/config';

const onTheLab = {
  globalSetup: ['test/lab/support/global-setup.ts'],
  // The files share one cloud, and some take parts of it down.
  fileParallelism: false,
  testTimeout: 300_000,
  hookTimeout: 300_000,
};

export default defineConfig({
  test: {
    projects: [
      { test: { name: 'offline', include: ['test/**/*.test.ts'], exclude: ['test/lab/**'], testTimeout: 60_000 } },
      { test: { name: 'lab', include: ['test/lab/**/*.test.ts'], ...onTheLab } },
      { test: { name: 'soak', include: ['test/lab/**/*.soak.ts'], ...onTheLab } },
    ],
  },
});
