import { defineConfig } from 'vitest/config';

const rejectingEndpointSetup = 'test/setup/rejecting-endpoint.ts';
const setupFiles = ['test/setup/isolate-environment.ts'];

export default defineConfig({
  test: {
    globalSetup: ['test/setup/temp-directory.ts'],
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: ['test/emulator/**'],
          globalSetup: [rejectingEndpointSetup],
          setupFiles,
          testTimeout: 60_000,
          hookTimeout: 120_000,
        },
      },
      {
        test: {
          name: 'emulator',
          include: ['test/emulator/**/*.test.ts'],
          // Vitest runs a project's global setup only when one of its files is selected.
          globalSetup: [rejectingEndpointSetup, 'test/setup/emulator.ts'],
          setupFiles,
          testTimeout: 300_000,
          hookTimeout: 300_000,
        },
      },
    ],
  },
});
