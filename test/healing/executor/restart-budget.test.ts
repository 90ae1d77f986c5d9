import { describe, expect, it } from 'vitest';
import { createSimulatedClient } from '../../../lib/client/in-process.ts';
import { getRoleArn } from '../../../lib/sim/identities.ts';
import { createSimulation, minutesToMs, summarizeSimulation } from '../../sim/simulation-harness.ts';

const createError = (name, fields = {}) => Object.assign(new Error('injected fault'), { name, ...fields });
const createTestSimulation = () => createSimulation([{ at: '10m', fault: 'hang' }], { policy: { restartBudget: 1 } });
const getUsedBudget = async (simulation) =>
  (await createSimulatedClient(simulation, getRoleArn('viewer'))('status', {})).services[0].budget.used;

/** Replaces methods of the actuator, for the first action request only. */
function overrideFirstActuator({ cloud }, overrides) {
  const createActuator = cloud.actuator.bind(cloud);
  cloud.actuator = (request) => ({
    ...createActuator(request),
    ...(request.id === [...cloud.store.actionRequests.keys()][0] && overrides),
  });
}

function dropFirstRequest({ cloud, platform }) {
  const startExecutor = platform.startExecutor.bind(platform);
  platform.startExecutor = (payload) => {
    if (payload.decision !== [...cloud.store.actionRequests.keys()][0]) startExecutor(payload);
  };
}

describe('with a restart budget of 1', () => {
  it.each([
    ['throttled', { send: () => Promise.reject(createError('ThrottlingException', { transientCause: 'throttling' })) }],
    ['rejected', { send: async () => ({ result: 'refused', detail: 'InvalidParameterException' }) }],
    [
      'preceded by a server error',
      { describe: () => Promise.reject(createError('ServerException', { transientCause: 'failure' })) },
    ],
    ['unclaimed', null],
  ])('a call that is %s spends nothing, and its retry heals the service', async (_, overrides) => {
    const simulation = createTestSimulation();
    if (overrides) overrideFirstActuator(simulation, overrides);
    else dropFirstRequest(simulation);
    const { actions, decisionRules, shop, pages } = summarizeSimulation(await simulation.run());
    expect({ actions, decisionRules, healthy: shop.healthy, pages }).toMatchObject({
      actions: [{ action: 'restart', target: 'v1' }],
      decisionRules: ['allow', 'allow'],
      healthy: true,
      pages: [],
    });
    expect(await getUsedBudget(simulation)).toBe(1);
  });

  it('a call with an unknown result spends the budget', async () => {
    const simulation = createTestSimulation();
    overrideFirstActuator(simulation, { send: () => Promise.reject(createError('TimeoutError')) });
    expect(summarizeSimulation(await simulation.run())).toMatchObject({
      actions: [],
      decisionRules: ['allow', 'restart_budget'],
    });
    expect(await getUsedBudget(simulation)).toBe(1);
  });

  it('throttling that outlasts the page deadline pages once, and the restart runs after it', async () => {
    const simulation = createTestSimulation();
    const createActuator = simulation.cloud.actuator.bind(simulation.cloud);
    const send = () => Promise.reject(createError('ThrottlingException', { transientCause: 'throttling' }));
    simulation.cloud.actuator = (request) => ({ ...createActuator(request), send });
    await simulation.run(minutesToMs(60));
    simulation.cloud.actuator = createActuator;
    const { actions, shop, pages } = summarizeSimulation(await simulation.run());
    expect({ actions, shop, pages }).toMatchObject({
      actions: [{ action: 'restart' }],
      shop: { healthy: true },
      pages: [{ kind: 'failing' }],
    });
    expect(pages[0].at).toBeLessThanOrEqual(780 + 15 * 60);
    expect(await getUsedBudget(simulation)).toBe(1);
  });
});
