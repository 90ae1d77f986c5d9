import { describe, expect, it } from 'vitest';
import { expectHealedOnce, expectOneUpdate } from './harness/assertions.ts';
import { readVerifiedLedger } from './harness/chain.ts';
import { type Cloud, emulator } from './harness/cloud.ts';
import { startPay } from './harness/lambda-alias.ts';

const listConfirmedReleases = async (cloud: Cloud) =>
  (await readVerifiedLedger(cloud, 'pay')).filter(({ type }) => type === 'confirmed').map(({ release }) => release);

describe.skipIf(!emulator)('from an alarm event to the Lambda alias', () => {
  it('confirms a version only once it has been invoked through the alias, since it went live', async () => {
    const cloud = await startPay();
    await cloud.recordInvocations(5);
    await cloud.completeSoak(0);
    await cloud.recordInvocations(5, 'staging');
    await cloud.advanceMinutes(1);
    expect(await listConfirmedReleases(cloud)).toEqual([]);

    await cloud.recordInvocations(1);
    await cloud.advanceMinutes(1);
    // The soak starts again with the first traffic.
    expect(await listConfirmedReleases(cloud)).toEqual([]);
    await cloud.advanceMinutes(10);

    expect(await listConfirmedReleases(cloud)).toEqual(['1']);
  });

  it('rolls a bad version back to the confirmed one, past one that nobody invoked, by the RevisionId it read', async () => {
    const cloud = await startPay();
    await cloud.completeSoak();
    await cloud.deploy();
    await cloud.completeSoak(0);
    await cloud.deploy();
    await cloud.advanceMinutes(1);
    const badRelease = await cloud.getLiveRelease();
    expect(badRelease.release).toBe('3');

    await cloud.transitionAlarm('ALARM');

    expectOneUpdate(cloud, {
      FunctionVersion: '1',
      RevisionId: badRelease.revision,
      RoutingConfig: { AdditionalVersionWeights: {} },
    });
    expect((await cloud.getLiveRelease()).release).toBe('1');
    expect(await readVerifiedLedger(cloud, 'pay')).toContainEqual(
      expect.objectContaining({ action: 'rollback', target: '1', decision: 'allow' }),
    );

    await cloud.advanceMinutes(1);
    await cloud.transitionAlarm('OK');
    await cloud.advanceMinutes(6);
    expectHealedOnce(cloud);
  });

  it("keeps a hotfix that lands between the executor's last read and its call", async () => {
    const cloud = await startPay();
    await cloud.completeSoak();
    await cloud.deploy();
    await cloud.advanceMinutes(1);
    const badRelease = await cloud.getLiveRelease();
    cloud.addMiddleware(async ({ action, caller }, next) => {
      if (action === 'lambda:UpdateAlias' && caller !== 'test') await cloud.deploy();
      return next();
    });

    await cloud.transitionAlarm('ALARM');
    await cloud.advanceMinutes(1);

    expect(cloud.listUpdateCalls()).toMatchObject([{ input: { RevisionId: badRelease.revision }, status: 412 }]);
    expect((await cloud.getLiveRelease()).release).toBe('3');
  });

  it('leaves a weighted alias alone, and pages once at the deadline with the cause', async () => {
    const cloud = await startPay();
    await cloud.completeSoak();
    await cloud.deploy({ 1: 0.9 });
    await cloud.advanceMinutes(1);

    await cloud.transitionAlarm('ALARM');
    await cloud.advanceMinutes(16);

    expect(cloud.listUpdateCalls()).toEqual([]);
    expect(await cloud.getLiveRelease()).toMatchObject({ release: '2', weights: { 1: 0.9 } });
    expect(cloud.listNotices()).toMatchObject([
      { kind: 'failing', page: true, text: expect.stringMatching(/weighted/) },
    ]);
  });
});
