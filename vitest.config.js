import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const resolve = { alias: { 'tf-heal': fileURLToPath(new URL('src/playbook-api/index.ts', import.meta.url)) } };

/** The tests of one folder that run the build against real programs. A lower `groupOrder` runs first. */
const withRealTools = (name, groupOrder) => ({
  resolve,
  test: {
    name,
    include: [`test/${name}/**/*.test.ts`],
    testTimeout: 300_000,
    hookTimeout: 300_000,
    sequence: { groupOrder },
    maxConcurrency: 2,
    maxWorkers: '100%',
  },
});

export default defineConfig({
  test: {
    projects: [
      {
        resolve,
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: ['test/smoke/**', 'test/e2e/**'],
          testTimeout: 60_000,
          isolate: false,
          maxWorkers: '100%',
        },
      },
      withRealTools('smoke', 1),
      withRealTools('e2e', 2),
    ],
  },
});
