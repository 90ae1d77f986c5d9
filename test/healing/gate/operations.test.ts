import { describe, expect, it } from 'vitest';
import { OPERATIONS } from '../../../lib/api/operations.ts';
import { createSimulatedClient } from '../../../lib/client/in-process.ts';
import { identifyCaller } from '../../../lib/core/decision/caller.ts';
import { handleHttpRequest } from '../../../lib/healing/gate/http-handler.ts';
import { getRoleArn } from '../../../lib/sim/identities.ts';
import { createSimulation, minutesToMs, summarizeSimulation } from '../../sim/simulation-harness.ts';

const hang = { at: '10m', fault: 'hang' };
const restart = { service: 'shop', proposal: { source: 'x', action: 'restart', target: 'v1' } };
const createClient = (simulation, role, asAgent = false) =>
  createSimulatedClient(simulation, getRoleArn(role), asAgent);
const getShopStatus = async (simulation) => (await createClient(simulation, 'viewer')('status', {})).services[0];
const findLastRecord = (simulation, type) =>
  summarizeSimulation(simulation).records.findLast((record) => record.type === type);

/** A hung service whose restart has a pending approval request. */
async function setUpPendingApproval(events = [], policy = {}) {
  const simulation = await createSimulation([hang, ...events], { policy: { restart: 'confirm', ...policy } }).run(
    minutesToMs(14),
  );
  return {
    simulation,
    id: (await getShopStatus(simulation)).waiting[0].id,
    operator: createClient(simulation, 'operator'),
  };
}
const runAndListActions = async (simulation, untilMinute = 40) =>
  summarizeSimulation(await simulation.run(minutesToMs(untilMinute))).actionSummaries;

describe.each(['approve', 'reject'])('%s with an invalid service name in the id', (operation) => {
  it.each(['_fleet.1', '-shop.1', 'a b.1', 'shop.1.1', '.1', `${'a'.repeat(65)}.1`])(
    'answers 404 for %s',
    async (id) => {
      const { platform } = await createSimulation([]).run(0);
      const reply = await platform.sendHttpRequest({
        operation,
        body: JSON.stringify({ id }),
        callerArn: getRoleArn('operator'),
        asAgent: false,
      });
      expect([reply.status, JSON.parse(reply.body).kind]).toEqual([404, 'unknown']);
    },
  );
});

describe('an approval', () => {
  it('runs the action, and is recorded with who gave it', async () => {
    const { simulation, id, operator } = await setUpPendingApproval();
    expect(await operator('approve', { id })).toMatchObject({ decision: 'allow', reasons: ['high_impact'] });
    expect(await runAndListActions(simulation)).toEqual(['840 restart v1']);
    expect(findLastRecord(simulation, 'decision').approval).toMatchObject({
      of: id,
      by: `operator (${getRoleArn('operator')})`,
    });
  });

  it('is refused after its request expires, even before the next sweep', async () => {
    const { simulation, id, operator } = await setUpPendingApproval();
    simulation.platform.sweep = () => {};
    await simulation.run(minutesToMs(43));
    await expect(operator('approve', { id })).rejects.toMatchObject({ kind: 'refused' });
    expect(await runAndListActions(simulation, 50)).toEqual([]);
    expect(findLastRecord(simulation, 'refused')).toMatchObject({ service: 'shop', operation: 'approve' });
  });

  it('is refused the second time', async () => {
    const { simulation, id, operator } = await setUpPendingApproval();
    await operator('approve', { id });
    await expect(operator('approve', { id })).rejects.toMatchObject({ kind: 'refused' });
    expect(await runAndListActions(simulation)).toHaveLength(1);
  });

  it('acts once for two concurrent calls', async () => {
    const { simulation, id, operator } = await setUpPendingApproval();
    const approvals = Promise.allSettled([operator('approve', { id }), operator('approve', { id })]);
    await new Promise(setImmediate);
    expect(await runAndListActions(simulation)).toHaveLength(1);
    expect((await approvals).map(({ status }) => status)).toEqual(['fulfilled', 'rejected']);
  });

  it.each([['agent'], ['viewer'], ['deployer'], ['operator', true]])(
    'is refused from %s (as agent: %s)',
    async (role, asAgent) => {
      const { simulation, id } = await setUpPendingApproval();
      await expect(createClient(simulation, role, asAgent)('approve', { id })).rejects.toMatchObject({
        kind: 'forbidden',
      });
      expect(await runAndListActions(simulation)).toEqual([]);
      expect(findLastRecord(simulation, 'refused').caller).toContain(getRoleArn(role));
    },
  );

  it('is refused after the release changed', async () => {
    const { simulation, id, operator } = await setUpPendingApproval([{ at: '14m10s', deploy: 'v2' }]);
    await simulation.run(minutesToMs(14.5));
    await expect(operator('approve', { id })).rejects.toMatchObject({ kind: 'refused' });
    expect(await runAndListActions(simulation)).toEqual([]);
  });

  it('is denied after the budget is exhausted', async () => {
    const policy = { playbook: false, restartBudget: 1 };
    const simulation = await createSimulation([{ at: '10m', fault: 'dependency' }], { policy }).run(minutesToMs(14));
    const { waiting: id } = await createClient(simulation, 'agent')('propose', restart);
    await createClient(simulation, 'operator')('propose', restart);
    await simulation.run(minutesToMs(25));
    expect(await createClient(simulation, 'operator')('approve', { id })).toMatchObject({
      decision: 'deny',
      rule: 'restart_budget',
    });
    expect(await runAndListActions(simulation)).toHaveLength(1);
  });

  it('creates a new approval request if there is a new reason', async () => {
    const { simulation, id, operator } = await setUpPendingApproval([{ at: '14m10s', retag: 'v1' }]);
    await simulation.run(minutesToMs(15));
    const result = await operator('approve', { id });
    expect(result).toMatchObject({ decision: 'confirm', reasons: ['high_impact', 'image_moved'] });
    expect(await operator('approve', { id: result.waiting })).toMatchObject({ decision: 'allow' });
  });
});

it('a rejection escalates the incident, and a resume requests approval again', async () => {
  const { simulation, id, operator } = await setUpPendingApproval();
  await operator('reject', { id, reason: 'looking' });
  await simulation.run(minutesToMs(20));
  expect(await getShopStatus(simulation)).toMatchObject({ incident: { escalated: 'rejected' }, waiting: [] });
  await operator('resume', { service: 'shop' });
  expect((await getShopStatus(await simulation.run(minutesToMs(22)))).waiting).toHaveLength(1);
});

describe("an agent's proposal", () => {
  it("creates one approval request in addition to the playbook's, and no page", async () => {
    const { simulation } = await setUpPendingApproval();
    const first = await createClient(simulation, 'agent')('propose', restart);
    expect(first).toMatchObject({ decision: 'confirm', reasons: ['tainted', 'high_impact'] });
    expect((await createClient(simulation, 'agent')('propose', restart)).waiting).toBe(first.waiting);
    expect((await getShopStatus(simulation)).waiting.map(({ tainted }) => tainted)).toEqual([false, true]);
    expect(summarizeSimulation(simulation).pages).toHaveLength(1);
  });

  it('does not advance the incident, whatever its timing', async () => {
    const events = [{ at: '10m', fault: 'dependency' }];
    const simulation = createSimulation(events, { rollout: '70s' });
    for (let second = 780; second < 1500; second += 50) {
      await simulation.run(second * 1000);
      await createClient(simulation, 'agent')('propose', restart);
    }
    expect(await runAndListActions(simulation)).toEqual(
      await runAndListActions(createSimulation(events, { rollout: '70s' })),
    );
  });

  it('cannot change its role through source, proposer or caller', async () => {
    const simulation = await createSimulation([hang], { policy: { playbook: false } }).run(minutesToMs(14));
    const proposeWith = (overrides) =>
      createClient(simulation, 'agent')('propose', { ...restart, proposal: { ...restart.proposal, ...overrides } });
    expect(await proposeWith({ source: 'operator' })).toMatchObject({ rule: 'tainted' });
    expect(await proposeWith({ proposer: { role: 'operator' } })).toMatchObject({ rule: 'schema' });
    const body = JSON.stringify({ ...restart, caller: getRoleArn('operator') });
    expect(
      await simulation.platform.sendHttpRequest({ operation: 'propose', body, callerArn: getRoleArn('agent') }),
    ).toMatchObject({
      status: 400,
    });
    expect(await runAndListActions(simulation)).toEqual([]);
  });

  it("is rate-limited, as are its calls, separately from its operator's", async () => {
    const simulation = await createSimulation().run(minutesToMs(1));
    const results = [];
    for (let call = 0; call < 125; call++)
      results.push(
        await createClient(simulation, 'operator', true)('propose', restart).catch(({ message }) => message),
      );
    expect(summarizeSimulation(simulation).decisions).toHaveLength(30);
    expect([results[30], results[120]]).toEqual([
      expect.stringMatching(/30 proposals/),
      expect.stringMatching(/120 calls/),
    ]);
    expect(await createClient(simulation, 'operator')('propose', restart)).toMatchObject({ decision: 'allow' });
  });
});

describe('a caller', () => {
  const buildInputs = (id) => ({
    approve: { id },
    reject: { id },
    pause: { service: null, reason: 'r' },
    'hold-rollback': { service: 'shop', reason: 'r' },
    revoke: { service: 'shop', release: 'v1' },
    propose: restart,
  });

  it('who is a viewer reads everything and changes nothing', async () => {
    const { simulation, id } = await setUpPendingApproval();
    const getStates = () => [...simulation.cloud.store.items.values()].map(({ state }) => state);
    const before = getStates();
    for (const operation of Object.keys(OPERATIONS))
      await createClient(simulation, 'viewer')(operation, buildInputs(id)[operation] ?? { service: 'shop' }).catch(
        () => {},
      );
    expect(getStates()).toEqual(before);
    expect(findLastRecord(simulation, 'decision')).toMatchObject({ rule: 'role' });
    expect((await createClient(simulation, 'agent')('status', { service: 'shop' })).services).toEqual([
      await getShopStatus(simulation),
    ]);
  });

  it('who is unknown is refused, and recorded ten times an hour', async () => {
    const simulation = await createSimulation().run(minutesToMs(1));
    for (let call = 0; call < 12; call++) {
      const unknownClient = createSimulatedClient(simulation, `arn:aws:sts::111122223333:assumed-role/Other/s${call}`);
      await expect(unknownClient('status', {})).rejects.toThrow("not among the gate's proposers");
    }
    expect(summarizeSimulation(simulation).records.filter(({ type }) => type === 'refused')).toHaveLength(10);
  });

  it('with a scope sees and changes only its own services', async () => {
    const simulation = await createSimulation([], {}, { services: { shop: {}, pay: {} } }).run(minutesToMs(1));
    const settings = JSON.parse(simulation.cloud.settings);
    settings.proposers.operator.services = ['pay'];
    simulation.cloud.settings = JSON.stringify(settings);
    const operator = createClient(simulation, 'operator');
    expect((await operator('status', {})).services.map(({ name }) => name)).toEqual(['pay']);
    expect(await operator('propose', restart)).toMatchObject({ rule: 'scope' });
    for (const service of ['shop', null])
      await expect(operator('pause', { service, reason: 'r' })).rejects.toMatchObject({ kind: 'forbidden' });
  });

  it('creates no item for a service that does not exist', async () => {
    const simulation = await createSimulation().run(minutesToMs(1));
    await expect(createClient(simulation, 'operator')('pause', { service: 'shpo', reason: 'r' })).rejects.toThrow(
      'not a protected',
    );
    expect([...simulation.cloud.store.items.keys()].sort()).toEqual(['_fleet', 'shop']);
  });

  it.each([
    ['a GET', { method: 'GET' }, 405],
    ['a body past the limit', { body: ' '.repeat(65_537) }, 413],
    ['an unknown operation', { operation: 'constructor' }, 404],
  ])('who sends %s reaches no port', async (_, change, status) => {
    const call = {
      method: 'POST',
      operation: 'resume',
      body: '{"service":null}',
      arn: getRoleArn('operator'),
      ...change,
    };
    expect(await handleHttpRequest({ log: { info: () => {} }, clock: Date }, call)).toMatchObject({ status });
  });

  const proposers = {
    bot: { role: 'agent', principal: 'arn:aws:iam::111122223333:role/team/Bot' },
    ci: { role: 'deployer', principal: 'arn:aws:iam::111122223333:user/ci/Deploy' },
    oncall: { role: 'operator', permissionSet: 'OnCall' },
    twice: { role: 'operator', principal: 'arn:aws:iam::111122223333:role/Bot' },
  };
  const sts = 'arn:aws:sts::111122223333:assumed-role';
  it.each([
    [`${sts}/Bot/any`, 'bot'],
    ['arn:aws:iam::111122223333:user/ci/Deploy', 'ci'],
    [`${sts}/AWSReservedSSO_OnCall_0123456789abcdef/someone`, 'oncall'],
    [`${sts}/AWSReservedSSO_OnCall_Read_0123456789abcdef/someone`, undefined],
    [`${sts}/Other/Bot`, undefined],
    [`${sts}/Deploy/any`, undefined],
    ['arn:aws:sts::444455556666:assumed-role/Bot/any', undefined],
    ['arn:aws:sts::444455556666:assumed-role/AWSReservedSSO_OnCall_0123456789abcdef/someone', undefined],
    ['arn:aws-cn:sts::111122223333:assumed-role/Bot/any', undefined],
    ['arn:aws:iam::111122223333:root', undefined],
  ])('%s is %s', (arn, name) => {
    expect(identifyCaller({ proposers }, arn, 'arn:aws:lambda:eu-west-1:111122223333:function:gate')?.name).toBe(name);
  });
});

describe('an operator', () => {
  it('pauses the fleet for a duration, after which healing resumes', async () => {
    const simulation = await createSimulation([hang]).run(minutesToMs(5));
    await createClient(simulation, 'operator')('pause', { service: null, reason: 'failover', for: '15m' });
    expect(await runAndListActions(simulation)).toEqual(['1200 restart v1']);
  });

  it('revokes a release, so that the previous confirmed release is the rollback target', async () => {
    const simulation = await createSimulation([
      { at: '1m', deploy: 'v2' },
      { at: '30m', alarm: 'ALARM' },
    ]).run(minutesToMs(20));
    await createClient(simulation, 'operator')('revoke', { service: 'shop', release: 'v2' });
    expect(await runAndListActions(simulation, 31)).toEqual(['1800 rollback v1']);
    expect(await getShopStatus(simulation)).toMatchObject({ release: 'v1', rolledBackFrom: 'v2' });
  });

  it('sees a new release at once, before any sweep', async () => {
    const simulation = await createSimulation([{ at: '70s', deploy: 'v2' }]).run(80_000);
    const { services } = await createClient(simulation, 'operator')('status', { service: 'shop' });
    expect(services).toMatchObject([{ release: 'v2', confirmed: 'v1', unconfirmed: 'its rollout has not ended' }]);
  });
});

it('revoking the release that ended a rollback hold restores the hold', async () => {
  const events = [
    { at: '1m', operator: 'hold-rollback' },
    { at: '2m', deploy: 'v2' },
    { at: '20m', operator: 'revoke' },
    { at: '30m', alarm: 'ALARM' },
  ];
  expect(summarizeSimulation(await createSimulation(events).run(minutesToMs(40)))).toMatchObject({
    actionSummaries: [],
    decisionRules: ['rollback_held'],
  });
});

it('an approval during a pause keeps its approval request', async () => {
  const { id, operator } = await setUpPendingApproval();
  await operator('pause', { service: null, reason: 'r' });
  expect(await operator('approve', { id })).toMatchObject({ rule: 'paused', waiting: id });
  expect((await operator('resume', { service: 'shop' })).recorded).toContain('the fleet is still paused');
  await operator('resume', { service: null });
  expect(await operator('approve', { id })).toMatchObject({ decision: 'allow' });
});

it('resuming the fleet runs every action that a storm blocked, with no second page', async () => {
  const names = Array.from({ length: 12 }, (_, index) => `s${index}`);
  const services = Object.fromEntries(names.map((name) => [name, {}]));
  const simulation = await createSimulation(
    names.map((service) => ({ ...hang, service })),
    {},
    { services },
  ).run(minutesToMs(15));
  await createClient(simulation, 'operator')('resume', { service: null });
  expect(await runAndListActions(simulation, 60)).toHaveLength(12);
  expect(summarizeSimulation(simulation).pages).toHaveLength(1);
});
