import { defineConfig } from 'vitest/config';

// These install from the registry, so they are named apart from the tests that `npm test` finds.
export default defineConfig({
  test: { include: ['test/package/*.check.ts'], testTimeout: 900_000, hookTimeout: 900_000 },
});
