import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { describe, expect, it, onTestFinished } from 'vitest';
import { createSimulatedClient } from '../../../lib/client/in-process.ts';
import { findRecords } from '../../../lib/client/records.ts';
import { getRoleArn } from '../../../lib/sim/identities.ts';
import { getRecords } from '../../../lib/sim/outcome.ts';
import { createSimulation, minutesToMs } from '../../sim/simulation-harness.ts';
import { startFakeGate } from '../fake-gate.ts';
import { CLI_PATH } from '../healgate.ts';

describe('ledger show', () => {
  const names = Array.from({ length: 120 }, (_, index) => `s${index}`);
  const simulateFleet = () => {
    const events = names.slice(0, 6).map((service, index) => ({ service, at: `${15 * index}m`, fault: 'dependency' }));
    return createSimulation(events, {}, { services: Object.fromEntries(names.map((name) => [name, {}])) }).run();
  };

  it('finds the same records as a search of every chain', async () => {
    const simulation = await simulateFleet();
    const all = getRecords(simulation).sort(
      (a, b) => a.at.localeCompare(b.at) || a.service.localeCompare(b.service) || a.seq - b.seq,
    );
    const until = simulation.start + minutesToMs(20);
    const { incident } = all.find((record) => record.incident);
    for (const [query, isExpected] of [
      [{}, () => true],
      [{ decision: 'deny' }, (record) => record.decision === 'deny'],
      [{ incident }, (record) => record.incident === incident],
      [{ service: 's2' }, (record) => record.service === 's2'],
      [{ since: simulation.start, until }, ({ at }) => Date.parse(at) >= simulation.start && Date.parse(at) <= until],
    ]) {
      for (const limit of [3, 1000]) {
        const { found } = await findRecords(createSimulatedClient(simulation, getRoleArn('viewer')), query, limit);
        expect(found.map(({ record }) => record)).toEqual(all.filter(isExpected).slice(-limit));
      }
    }
  });

  it('prints new records with --follow, and rejects a time without its zone', async () => {
    const simulation = await createSimulation([{ at: '10m', fault: 'hang' }]).run(minutesToMs(1));
    const runCli = await startFakeGate(simulation);
    expect(await runCli('ledger show --since 2027-01-01T10:00')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('zone'),
    });
    const child = spawn(process.execPath, [CLI_PATH, 'ledger', 'show', 'shop', '--limit', '1', '--follow'], {
      env: runCli.getEnv('viewer'),
    });
    onTestFinished(() => void child.kill());
    const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
    expect((await lines.next()).value).toMatch(/shop\.3 {2}v1 confirmed$/);
    await simulation.run(minutesToMs(14));
    expect((await lines.next()).value).toMatch(/shop\.4 {2}incident opened/);
  });
});
