import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { onTestFinished } from 'vitest';
import { verifyLedger } from '../../lib/audit/ledger.ts';
import { createSimulatedClient, createSimulatedLedger } from '../../lib/client/in-process.ts';
import { MINUTE_MS } from '../../lib/common/duration.ts';
import { startServer } from '../../lib/console/server.ts';
import { getRoleArn } from '../../lib/sim/identities.ts';
import { scenarioSchema } from '../../lib/sim/scenario.ts';
import { Simulation } from '../../lib/sim/simulation.ts';
import { CLI_PATH } from '../cli/healgate.ts';

/** Runs the built CLI, and returns the URL that it prints. */
export async function launchConsole(args, env = process.env) {
  const child = spawn(process.execPath, [CLI_PATH, 'console', ...args], { env, stdio: ['ignore', 'pipe', 'ignore'] });
  onTestFinished(() => void child.kill());
  const [url] = await once(createInterface({ input: child.stdout }), 'line');
  return url;
}

/** A simulation in which checkout's rollback has a pending approval request. */
export function createSimulationWithApproval(events = []) {
  const scenario = scenarioSchema.parse({
    duration: '1h',
    services: { checkout: { policy: { rollback: 'confirm' } } },
    events: [{ at: '1m', service: 'checkout', deploy: 'v2', behaviour: 'errors' }, ...events],
  });
  return new Simulation(scenario, 1).run(9 * MINUTE_MS);
}

export async function serveSimulation(simulation, client = createSimulatedClient(simulation, getRoleArn('operator'))) {
  const verify = (service) => verifyLedger(createSimulatedLedger(simulation), { service });
  const { url, close } = await startServer({ client, verify, region: 'us-east-1' }, 0);
  onTestFinished(close);
  const listPendingApprovals = async () => (await client('status', {})).services.flatMap((service) => service.waiting);
  return { url, origin: new URL(url).origin, client, listPendingApprovals };
}
