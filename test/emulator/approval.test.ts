import { expect, it } from 'vitest';
import { hasEcs } from './harness/cloud.ts';
import { startCheckout } from './harness/ecs-service.ts';
import { buildUrlEvent, startFunctionUrl } from './harness/function-url.ts';

it.skipIf(!hasEcs)('an agent proposes, status shows it, an operator approves, and the service changes', async () => {
  const cloud = await startCheckout();
  const healgate = await startFunctionUrl(cloud);
  await cloud.completeSoak();
  const before = await cloud.getLiveRelease();
  // No event is sent, so the playbook has not acted.
  await cloud.setAlarm('ALARM');

  const proposed = await healgate('agent', 'propose', 'checkout', 'restart', '--note', 'the pool is stuck', '--json');
  expect(proposed).toMatchObject({ status: 1, stdout: expect.stringContaining('"rule":"tainted"') });
  const { waiting } = JSON.parse(proposed.stdout);
  expect((await healgate('viewer', 'status')).stdout).toContain(waiting);
  for (const role of ['agent', 'stranger'])
    expect(await healgate(role, 'approve', waiting)).toMatchObject({ status: 2 });
  const body = JSON.stringify({ id: waiting });
  const forgedEvent = buildUrlEvent(cloud.account, 'operator', { path: '/approve', body });
  for (const event of [forgedEvent, { ...forgedEvent, Records: [] }])
    await expect(cloud.invoke('gate', event)).rejects.toThrow('event must be an SQS batch');
  await expect(cloud.invoke('api', { Records: [] })).rejects.toThrow('event must be a Function URL request');
  await cloud.drainQueues();
  expect(cloud.listUpdateCalls()).toEqual([]);

  const approved = await healgate('operator', 'approve', waiting);
  expect(approved.stdout + approved.stderr).toMatch(/reads untrusted text/);
  expect(approved.status).toBe(0);
  await cloud.drainQueues();
  expect((await cloud.getLiveRelease()).deployment).not.toBe(before.deployment);
  expect((await cloud.readLedgerObjects('checkout')).at(-1)).toContain('assumed-role/operator/session');
  expect((await cloud.readLedgerObjects('_fleet')).join()).toContain('assumed-role/stranger/session');
});
