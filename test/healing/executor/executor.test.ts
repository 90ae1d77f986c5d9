import { describe, expect, it, vi } from 'vitest';
import { createSimulation, minutesToMs, summarizeSimulation } from '../../sim/simulation-harness.ts';

/** A simulation in which the first restart has been allowed, and no executor starts unless the test starts it. */
async function setUpAllowedRestart() {
  const simulation = createSimulation([{ at: '10m', fault: 'hang' }]);
  const start = simulation.platform.startExecutor.bind(simulation.platform);
  vi.spyOn(simulation.platform, 'startExecutor').mockImplementation(() => {});
  await simulation.run(minutesToMs(13));
  const [[decision, stored]] = simulation.cloud.store.actionRequests;
  return { simulation, stored, start: () => start({ decision }) };
}

describe('the executor', () => {
  it('acts once on a decision that it gets twice', async () => {
    const { simulation, start } = await setUpAllowedRestart();
    start();
    start();
    expect(summarizeSimulation(await simulation.run(minutesToMs(14))).actionSummaries).toEqual(['780 restart v1']);
  });

  it('defers an expired action request', async () => {
    const { simulation, start, stored } = await setUpAllowedRestart();
    await simulation.run(minutesToMs(15));
    start();
    expect(summarizeSimulation(await simulation.run(minutesToMs(15.5))).actionSummaries).toEqual([]);
    expect(stored.report).toEqual({ result: 'deferred', detail: 'the decision had expired' });
  });

  it('does not act on a deployment that the decision did not see', async () => {
    const { simulation, start, stored } = await setUpAllowedRestart();
    simulation.cloud.service('shop').deploy('v2');
    start();
    expect(summarizeSimulation(await simulation.run(minutesToMs(13.5))).actionSummaries).toEqual([]);
    expect(stored.report.detail).toBe('the target changed after the decision');
  });

  it('resolves an unknown result by observation, and does not resend the call', async () => {
    const simulation = createSimulation([{ at: '10m', fault: 'hang' }]);
    const createActuator = simulation.cloud.actuator.bind(simulation.cloud);
    vi.spyOn(simulation.cloud, 'actuator').mockImplementation((order) => ({
      ...createActuator(order),
      send: () =>
        createActuator(order)
          .send()
          .then(() => Promise.reject(new Error('timed out'))),
    }));
    const { actionSummaries, notices } = summarizeSimulation(await simulation.run());
    expect(actionSummaries).toEqual(['780 restart v1']);
    expect(notices.map(({ kind }) => kind)).toEqual(['acted', 'healed']);
  });

  async function runWithRejectedCalls() {
    const simulation = createSimulation([{ at: '10m', deploy: 'v2', behaviour: 'errors' }]);
    const createActuator = simulation.cloud.actuator.bind(simulation.cloud);
    vi.spyOn(simulation.cloud, 'actuator').mockImplementation((order) => ({
      ...createActuator(order),
      send: async () => ({ result: 'refused', detail: 'not authorized to perform iam:PassRole' }),
    }));
    return summarizeSimulation(await simulation.run());
  }

  it('pages after two rejected calls', async () => {
    expect(await runWithRejectedCalls()).toMatchObject({
      decisionRules: ['allow', 'allow'],
      pages: [{ kind: 'escalated' }],
    });
  });

  it("pages with AWS's reason when its calls are refused", async () => {
    const { pages } = await runWithRejectedCalls();
    expect(pages).toMatchObject([{ kind: 'escalated', text: expect.stringContaining('iam:PassRole') }]);
  });
});
