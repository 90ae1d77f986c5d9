import { expect, it } from 'vitest';
import { createSimulation, minutesToMs, summarizeSimulation } from '../../sim/simulation-harness.ts';
import { startFakeGate } from '../fake-gate.ts';

const reason = 'migration 0042 drops a column';

it("status, approve and the page show a hold's reason", async () => {
  const simulation = await createSimulation([{ at: '10m', deploy: 'v2', behaviour: 'errors' }]).run(minutesToMs(9));
  const runCli = await startFakeGate(simulation);
  await runCli(['hold-rollback', 'shop', '--reason', reason]);
  expect((await runCli('status shop')).stdout).toContain(reason);

  const { actionSummaries, pages } = summarizeSimulation(await simulation.run(minutesToMs(16)));
  expect({ actionSummaries, pages }).toMatchObject({
    actionSummaries: [],
    pages: [{ text: expect.stringContaining(reason) }],
  });
  const { stdout } = await runCli('status shop');
  expect(stdout).toMatch(new RegExp(`crosses a hold by operator .*${reason}`));
  const [approveCommand] = /approve shop\.\d+/.exec(stdout);
  expect(await runCli(approveCommand)).toMatchObject({ status: 0, stderr: expect.stringContaining(reason) });
  expect(summarizeSimulation(await simulation.run(minutesToMs(17))).actionSummaries).toEqual(['960 rollback v1']);
});

it("an operator's rollback across an old hold needs an approval that shows the reason", async () => {
  const simulation = await createSimulation([{ at: '10m', deploy: 'v2' }]).run(minutesToMs(9));
  const runCli = await startFakeGate(simulation);
  await runCli(['hold-rollback', 'shop', '--reason', reason]);
  await simulation.run(minutesToMs(3 * 1440));
  await runCli('revoke shop v2');
  expect((await runCli('propose shop rollback')).status).toBe(1);
  const { stdout } = await runCli('status shop');
  const [approveCommand] = /approve shop\.\d+/.exec(stdout);
  expect(summarizeSimulation(await simulation.run(minutesToMs(3 * 1440 + 1))).actionSummaries).toEqual([]);
  expect(await runCli(approveCommand)).toMatchObject({ status: 0, stderr: expect.stringContaining(reason) });
});
