import { describe, expect, it } from 'vitest';
import { isRolledOut } from '../../../lib/core/reconcile/live-release.ts';
import {
  clearAlarm,
  createHarness,
  deployRelease,
  EXTERNAL_CONTROLLER,
  fireAlarm,
  LAMBDA_POLICY,
  toTime,
} from './reconcile-harness.ts';
import { createCandidate, createFailingCandidate, createFailingService, NO_PLAYBOOK } from './release-fixtures.ts';

const moveAlias = (release, deployment) => ({ release, deployment, deployedAt: null, changedAt: null });

describe('isStaleRead', () => {
  it.each([
    [5, 'v2'],
    [5.01, 'v1'],
  ])('with the previous deployment read at minute %d leaves %s live', (minute, expected) => {
    expect(createCandidate().observe(minute, deployRelease('v1', -90)).state.live.release).toBe(expected);
  });

  it.each([
    ['a', 'v3'],
    ['c', 'v2'],
  ])('with alias revision %s leaves %s live', (revision, expected) => {
    expect(
      createHarness({ policy: LAMBDA_POLICY })
        .observe(1, moveAlias('v2', 'a'))
        .observe(2, moveAlias('v3', 'b'))
        .observe(3, moveAlias('v2', revision)).state.live.release,
    ).toBe(expected);
  });

  it.each([[{ release: 'v3', deployment: 'other' }], [{ release: 'v3' }], [{ changedAt: toTime(-1) }]])(
    'accepts %j',
    (changes) => {
      const { result, state, target } = createCandidate().observe(2, changes);
      expect([result, state.live.release]).toEqual([true, target.release]);
    },
  );
});

describe('isRolledOut', () => {
  it.each([
    [{}, true],
    [{ running: 1 }, true],
    [{ rolloutPhase: 'IN_PROGRESS' }, false],
    [{ rolloutPhase: 'FAILED' }, false],
    [{ runningOld: 1 }, false],
    [{ rolloutPhase: null }, true],
    [{ rolloutPhase: null, running: 1 }, false],
  ])('of %j is %s', (changes, expected) => {
    expect(isRolledOut({ ...createHarness().target, ...changes })).toBe(expected);
  });
});

describe('updateLiveRelease', () => {
  it('records the first release as a candidate', () => {
    const harness = createHarness({ isNew: true }).observe(0);
    expect(harness.getEvents('release')).toEqual([{ type: 'release', release: 'v1', previous: null, candidate: true }]);
    expect(harness.state.live).toEqual({
      release: 'v1',
      earliestDeployedAt: toTime(-90),
      latestFixOnset: toTime(-90),
      failedTaskIds: [],
      lastExitAt: null,
      crashedAt: null,
      revoked: false,
      overdue: false,
      rolledBackFrom: null,
      noTraffic: false,
      deployment: 'd-90',
      previousDeploymentId: null,
      firstObservedAt: toTime(0),
      changedAt: toTime(-90),
      startedByGate: false,
      rolledOutAt: toTime(0),
      failed: false,
      images: {},
      upSince: toTime(0),
      serving: true,
      scaledToZero: false,
      scaledUpAt: null,
      warmingUp: false,
      blockedActions: {},
    });
  });

  it('records a new release, and when the confirmed one was last live', () => {
    const harness = createHarness().observe(1, deployRelease('v2', 0)).observe(3, deployRelease('v3', 2));
    expect(harness.getEvents('release')[1]).toEqual({
      type: 'release',
      release: 'v3',
      previous: 'v2',
      candidate: true,
    });
    expect(harness.state).toMatchObject({
      live: { earliestDeployedAt: toTime(2), previousDeploymentId: 'd0' },
      confirmed: [{ lastLiveAt: toTime(0) }],
    });
  });

  it('keeps the arrival of a release that is deployed again', () => {
    const { transcript, state } = createHarness().observe(1, deployRelease('v1', 0));
    expect([transcript, state.live.earliestDeployedAt, state.confirmed[0].lastLiveAt]).toEqual([[], toTime(-90), null]);
  });

  it.each([
    ['the last sighting of its predecessor', { deployment: 'd-90', at: toTime(9) }, 9],
    ['the last observation, without a sighting', undefined, -30],
    ['the last observation, if another deployment was sighted', { deployment: 'other', at: toTime(9) }, -30],
    ['now at the latest', { deployment: 'd-90', at: toTime(11) }, 10],
  ])('dates an alias by %s', (_, lastSighting, minute) => {
    expect(
      createHarness({ policy: LAMBDA_POLICY }).observe(10, { ...moveAlias('v2', 'a'), details: { lastSighting } })
        .state,
    ).toMatchObject({ live: { earliestDeployedAt: toTime(minute) }, confirmed: [{ lastLiveAt: toTime(10) }] });
  });

  it.each([
    ['the last sweep, without a sighting', fireAlarm(9), undefined, 9],
    ['the sighting', {}, { deployment: 'd-90', at: toTime(4) }, 4],
    ['the last observation, if the gate missed an alarm', fireAlarm(8.99), undefined, -30],
    ['the last sweep, if the alarm is older than the last observation', clearAlarm(-30), undefined, 9],
  ])("sets an alias's latestFixOnset to %s", (_, changes, lastSighting, minute) => {
    const harness = createHarness({ policy: LAMBDA_POLICY });
    harness.observe(10, { ...moveAlias('v2', 'a'), ...changes, details: { lastSighting } });
    expect(harness.state.live.latestFixOnset).toBe(toTime(minute));
  });

  it.each([
    [9, 10],
    [9.01, 11],
  ])('after an exit at minute %d, sets latestFixOnset of a deployment at minute 10 to %d', (exitMinute, minute) => {
    const harness = createHarness().runStep(9.5, ({ state }) =>
      Object.assign(state.live, { lastExitAt: toTime(exitMinute) }),
    );
    expect(harness.observe(10, deployRelease('v2', 10)).state.live.latestFixOnset).toBe(toTime(minute));
  });

  it('dates the first alias by its first observation', () => {
    expect(createHarness({ isNew: true }).observe(0, moveAlias('v1', 'a')).state.live.earliestDeployedAt).toBe(
      toTime(0),
    );
  });

  it.each([
    [-90, 1],
    [0, 0],
  ])('dates a deployment created at minute %d as minute %d', (createdMinute, expected) => {
    expect(
      createCandidate()
        .observe(1)
        .observe(3, { ...deployRelease('v1', createdMinute), changedAt: toTime(2) }).state.live.earliestDeployedAt,
    ).toBe(toTime(expected));
  });

  it.each([
    ['v1', true],
    ['v3', false],
  ])('during a rollback to v1, %s has startedByGate: %s', (release, expected) => {
    expect(createFailingCandidate().observe(4, deployRelease(release, 4)).state.live.startedByGate).toBe(expected);
  });

  it('measures only a rollout that it saw unfinished', () => {
    const harness = createCandidate({}, { rolloutPhase: 'IN_PROGRESS' })
      .observe(4, { rolloutPhase: 'COMPLETED' })
      .observe(5);
    expect(harness.state.live.rolledOutAt).toBe(toTime(4));
    expect(harness.observe(6, deployRelease('v3', 6)).state.lastRolloutMs).toBe(240_000);
  });

  it.each([
    ['v2', toTime(1)],
    ['v1', null],
  ])('treats a failed rollout of %s as a crash only for a candidate', (release, crashedAt) => {
    expect(
      createHarness({ policy: NO_PLAYBOOK })
        .observe(1, deployRelease(release, 0, 'FAILED'))
        .observe(2).state.live,
    ).toMatchObject({ failed: true, crashedAt });
  });

  it.each([
    [EXTERNAL_CONTROLLER, EXTERNAL_CONTROLLER],
    [{ blockedActions: { restart: 'weighted' } }, { blockedActions: { restart: 'weighted' } }],
    [{ running: 0 }, { serving: false, upSince: null }],
    [
      { running: 0, runningOld: 1 },
      { serving: true, upSince: null },
    ],
    [{ desired: 0 }, { scaledToZero: true, upSince: null, warmingUp: true, scaledUpAt: null }],
  ])('maps %j to %j', (changes, expected) => {
    expect(createHarness().observe(0, changes).state.live).toMatchObject(expected);
  });

  it.each([
    [5.99, true],
    [6, false],
  ])('after a scale-up with a deployment at minute 1, warmingUp at minute %d is %s', (minute, warmingUp) => {
    expect(
      createHarness()
        .observe(-1, { desired: 0 })
        .observe(0)
        .observe(1, { ...deployRelease('v2', 1), desired: 2 })
        .observe(minute).state.live,
    ).toMatchObject({ warmingUp, scaledUpAt: toTime(1) });
  });

  it("returns an escalated incident to the playbook on another party's release", () => {
    expect(
      createFailingService({ restart: 'never' }).observe(2, deployRelease('v2', 2)).state.incident.escalationCause,
    ).toBeNull();
  });

  it('resets restartCount on a new release', () => {
    expect(createFailingService().observe(2, deployRelease('v2', 2)).state.incident.restartCount).toBe(0);
  });
});
