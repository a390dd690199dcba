import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: { include: ['test/compatibility/record/record.ts'], testTimeout: 60_000, restoreMocks: true, bail: 1 },
});
