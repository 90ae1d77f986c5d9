import type { TestProject } from 'vitest/node';
import { parseLoopbackOrigin } from './loopback.ts';
import { startMoto } from './moto.ts';

declare module 'vitest' {
  interface ProvidedContext {
    /** Undefined if moto could not be installed or started. */
    emulator?: { kind: 'moto' | 'localstack'; endpoint: string };
  }
}

export default async function startEmulator(project: TestProject) {
  if (process.env.AWS_ENDPOINT_URL) {
    const endpoint = parseLoopbackOrigin(process.env.AWS_ENDPOINT_URL);
    const healthResponse = await fetch(`${endpoint}/_localstack/health`, { redirect: 'manual' }).catch(() => undefined);
    if (!healthResponse?.ok)
      throw new Error(`LocalStack is not responding at ${endpoint}. Start it: docker compose up --wait`);
    project.provide('emulator', { kind: 'localstack', endpoint });
    return;
  }
  try {
    const { endpoint, stop } = await startMoto(project.getProvidedContext().rejectingEndpoint);
    project.provide('emulator', { kind: 'moto', endpoint });
    return stop;
  } catch (cause) {
    if (process.env.CI === 'true') throw cause;
    // Printed at teardown, so that it is the last output of the run.
    return () =>
      console.error(`
${'!'.repeat(100)}
SKIPPED: every test in test/emulator that needs AWS. The Lambda bundles, the DynamoDB and S3 adapters,
the budget under concurrency and \`cdk deploy\` were NOT tested end to end.

${(cause as Error).message}
${'!'.repeat(100)}
`);
  }
}
