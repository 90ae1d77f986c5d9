import { describe, expect, it } from 'vitest';
import { serviceStatusSchema } from '../../../lib/api/status.ts';
import { createSimulation, minutesToMs } from '../../sim/simulation-harness.ts';
import { startFakeGate } from '../fake-gate.ts';

const TEST_OPTIONS = { timeout: 60_000 };
const NOW = '2027-01-01T00:00:00.000Z';
const TASK_DEFINITION_ARN = 'arn:aws:ecs:us-east-1:111122223333:task-definition/web';
const FUNCTION_ARN = 'arn:aws:lambda:us-east-1:111122223333:function:pay';

const goodDeploy = { at: '10m', deploy: 'v2' };
const badDeploy = { ...goodDeploy, behaviour: 'errors' };
const matchOutput = (status, text) => ({ status, stdout: expect.stringContaining(text) });

describe('watch on a simulated service', TEST_OPTIONS, () => {
  it.each([
    ['confirmed', [goodDeploy], {}, 0],
    ['rolled_back', [badDeploy], {}, 1],
    ['replaced', [goodDeploy, { at: '15m', deploy: 'v3' }], {}, 1],
    ['escalated', [badDeploy], { rollback: 'never', restart: 'never' }, 1],
  ])('ends as %s after a transient error', async (result, events, policy, status) => {
    const simulation = await createSimulation(events, { policy }).run(minutesToMs(11));
    let callCount = 0;
    const url = async () => (++callCount === 2 ? simulation.run(minutesToMs(40)).then(() => [502, {}]) : undefined);
    const output = await (await startFakeGate(simulation, { url }))('watch shop --interval 1s --json');
    expect([output.status, JSON.parse(output.stdout)]).toMatchObject([status, { result, release: 'v2' }]);
    expect(output.stderr).toContain('retrying after an error');
  });

  it('fails after a rollback unless --release names its target, and times out on an unknown release', async () => {
    const runCli = await startFakeGate(await createSimulation([badDeploy]).run(minutesToMs(50)));
    for (const command of ['watch shop', 'watch shop --release v2'])
      expect(await runCli(command)).toMatchObject(matchOutput(1, 'v2 was rolled back to v1'));
    expect(await runCli('watch shop --release v1')).toMatchObject(matchOutput(0, 'v1 is confirmed'));
    expect(await runCli('watch shop --release v9 --timeout 1s')).toMatchObject(
      matchOutput(1, 'timed out: v9 is not live'),
    );
  });
});

/** Runs `watch`, which receives one entry of `statuses` for each poll. The last entry repeats. */
async function runWatch(statuses, release?, timeout = '20s') {
  let callCount = 0;
  const url = () => {
    const service = serviceStatusSchema.parse({
      name: 'shop',
      ...statuses[Math.min(callCount++, statuses.length - 1)],
    });
    const fleet = { pause: null, storms: [] };
    return [200, { at: NOW, caller: { name: 'ci', role: 'deployer' }, fleet, services: [service] }];
  };
  const runCli = await startFakeGate(null, { url });
  const releaseArgs = release === undefined ? [] : ['--release', release];
  const output = await runCli(['watch', 'shop', '--json', '--interval', '1s', '--timeout', timeout, ...releaseArgs]);
  return { ...output, ...JSON.parse(output.stdout || '{}'), callCount };
}

const buildConfirmed = (release) => ({ release, confirmed: release });
const previous = buildConfirmed('web:6');
const candidate = { release: 'web:7', confirmed: 'web:6', unconfirmed: 'its rollout has not ended' };
const reverted = { ...previous, rolledBackFrom: 'web:7' };

describe('watch after a revert', TEST_OPTIONS, () => {
  it.each([
    ['recorded', undefined, [reverted]],
    ['recorded', '7', [reverted]],
    ['recorded', `${TASK_DEFINITION_ARN}:7`, [reverted]],
    ['unrecorded', undefined, [candidate, previous]],
    ['unrecorded', 'web:7', [previous, candidate, previous]],
  ])('reports a revert that is %s, with --release %s', async (_, release, statuses) => {
    expect(await runWatch(statuses, release)).toMatchObject({ status: 1, result: 'rolled_back', release: 'web:7' });
  });

  it('reports a newer confirmed release as a replacement', async () => {
    expect(await runWatch([candidate, buildConfirmed('web:8')])).toMatchObject({ status: 1, result: 'replaced' });
  });

  it('passes the target of the revert once it is healthy, if --release names it', async () => {
    const firing = { ...reverted, alarms: [{ name: '5xx', value: 'ALARM', silenced: false }] };
    expect(await runWatch([firing, reverted], '6')).toMatchObject({ status: 0, release: 'web:6', callCount: 2 });
  });
});

describe('watch on a confirmed release', TEST_OPTIONS, () => {
  const action = { id: 'shop.4', action: 'restart', release: 'web:6' };
  it.each([
    ['alarm 5xx is in ALARM', { alarms: [{ name: '5xx', value: 'ALARM', silenced: false }] }],
    ['(silenced)', { alarms: [{ name: '5xx', value: 'ALARM', silenced: true }] }],
    ['under way', { action: { ...action, stage: 'in_flight' } }],
    ['being verified', { action: { ...action, stage: 'verifying' } }],
    ['open for', { incident: { id: 'shop-1', since: NOW, escalated: null, blockedBy: null } }],
  ])('times out while the reason is "%s"', async (reason, fields) => {
    expect(await runWatch([{ ...previous, ...fields }], undefined, '1s')).toMatchObject({
      status: 1,
      result: 'timed_out',
      detail: expect.stringContaining(reason),
    });
  });
});

describe('watch --release', TEST_OPTIONS, () => {
  it.each([
    [`${TASK_DEFINITION_ARN}:7`, 'web:7'],
    ['web:7', 'web:7'],
    ['7', 'web:7'],
    ['7', '7'],
    [`${FUNCTION_ARN}:7`, '7'],
  ])('%s matches %s', async (value, release) => {
    expect(await runWatch([buildConfirmed(release)], value, '1s')).toMatchObject({ status: 0, release });
  });

  it.each([
    ['7', 'web:17'],
    ['api:7', 'web:7'],
    [`${FUNCTION_ARN}:7`, 'web:7'],
  ])('%s does not match %s', async (value, release) => {
    expect(await runWatch([buildConfirmed(release)], value, '1s')).toMatchObject({ status: 1, result: 'timed_out' });
  });

  it.each(['', TASK_DEFINITION_ARN, `${FUNCTION_ARN}:live`])('rejects "%s" before any call', async (value) => {
    expect(await runWatch([previous], value, '1s')).toMatchObject({ status: 2, callCount: 0 });
  });
});
