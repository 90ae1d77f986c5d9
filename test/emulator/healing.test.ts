import { describe, expect, it } from 'vitest';
import { expectHealedOnce, expectOneUpdate } from './harness/assertions.ts';
import { readVerifiedLedger } from './harness/chain.ts';
import { hasEcs } from './harness/cloud.ts';
import { startCheckout } from './harness/ecs-service.ts';

describe.skipIf(!hasEcs)('from an alarm event to the ECS service', () => {
  it("restarts a hung service under the service's own role, records it in S3, and says when it has healed", async () => {
    const cloud = await startCheckout();
    await cloud.completeSoak();
    const before = await cloud.getLiveRelease();

    await cloud.transitionAlarm('ALARM');

    expectOneUpdate(cloud, { cluster: 'shop', service: 'checkout', forceNewDeployment: true });
    const after = await cloud.getLiveRelease();
    expect(after.deployment).not.toBe(before.deployment);
    expect(after).toMatchObject({ release: before.release, desiredCount: 2 });
    expect(await readVerifiedLedger(cloud, 'checkout')).toContainEqual(
      expect.objectContaining({ action: 'restart', decision: 'allow', target: 'checkout:1' }),
    );

    await cloud.advanceMinutes(2);
    await cloud.transitionAlarm('OK');
    await cloud.advanceMinutes(7);
    expectHealedOnce(cloud);
  });

  it('rolls a bad release back to the confirmed one, and not to the one before it', async () => {
    const cloud = await startCheckout();
    await cloud.completeSoak();
    await cloud.deploy('checkout:2');
    await cloud.advanceMinutes(2);
    await cloud.deploy('checkout:3');
    await cloud.advanceMinutes(2);
    expect((await cloud.getLiveRelease()).release).toBe('checkout:3');

    await cloud.transitionAlarm('ALARM');

    expect((await cloud.getLiveRelease()).release).toBe('checkout:1');
    expect(cloud.listUpdateCalls()).toHaveLength(1);
    expect(await readVerifiedLedger(cloud, 'checkout')).toContainEqual(
      expect.objectContaining({ action: 'rollback', target: 'checkout:1', decision: 'allow' }),
    );
  });

  it('does nothing for an event that does not match the state of the alarm', async () => {
    const cloud = await startCheckout();
    await cloud.completeSoak();
    const startIndex = cloud.calls.length;

    await cloud.emitAlarmEvent('ALARM');

    expect(cloud.calls.slice(startIndex).map(({ action }) => action)).toContain('cloudwatch:DescribeAlarms');
    expect(cloud.listUpdateCalls()).toEqual([]);
  });

  it('finds an alarm whose event was lost, and pages once when two restarts have not helped', async () => {
    const cloud = await startCheckout();
    await cloud.completeSoak();
    await cloud.setAlarm('ALARM');

    await cloud.advanceMinutes(25);

    expect(cloud.listUpdateCalls()).toHaveLength(2);
    expect(cloud.listNotices().filter(({ page }) => page)).toMatchObject([{ kind: 'escalated' }]);
  });
});
