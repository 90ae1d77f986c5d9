import { describe, expect, it } from 'vitest';
import { holdRollbacks, liftHolds } from '../../../lib/core/reconcile/operator-commands.ts';
import {
  clearAlarm,
  createAlarm,
  createHarness,
  createInstanceFailure,
  deployRelease,
  fireAlarm,
  LAMBDA_POLICY,
  proposeAs,
  toTime,
} from './reconcile-harness.ts';
import {
  approveLatest,
  createCandidate,
  createConfirmedSuccessor,
  createFailingCandidate,
  createFailingService,
  getConfirmedReleases,
  getDecisions,
  holdForMigration,
  NO_PLAYBOOK,
  revokeAsOperator,
  withAvailability,
  withCrash,
} from './release-fixtures.ts';

const ROLLBACK = 'triage allow rollback v1';
const SUSPECT_REQUEST = 'triage confirm rollback v1 target_suspect';
const FALLBACK_REQUEST = 'triage confirm rollback v1 confirmed_release';
const liftAsOperator = (context) => liftHolds(context, 'ops');
const getHoldReleases = ({ state }) => state.rollbackHolds.map(({ releases }) => releases);

describe('a failing candidate', () => {
  it('is rolled back, and the incident closes after `verify`', () => {
    const harness = createFailingCandidate()
      .observe(4, { ...deployRelease('v1', 4), ...clearAlarm(4) })
      .observe(8.99)
      .observe(9);
    expect(harness.transcript).toEqual([
      '3 opened 5xx',
      '3 decision triage allow rollback v1 [acted]',
      '4 release v1 confirmed',
      '4 alarm 5xx OK',
      '4 outcome rollback v1 started',
      '9 outcome rollback v1 verified',
      '9 closed [healed]',
    ]);
  });

  it('gets restartsBeforeRollback restarts first', () => {
    expect(
      getDecisions(createFailingCandidate({ restartsBeforeRollback: 1 }).observe(4, deployRelease('v2', 4)).observe(9)),
    ).toEqual(['triage allow restart v2', ROLLBACK]);
  });

  it.each([
    [LAMBDA_POLICY, {}],
    [{ restart: 'never' }, {}],
    [{ restartBudget: 0 }, {}],
    [{}, { runningOld: 1 }],
    [{}, { details: { instanceFailures: [createInstanceFailure('a', 0.5)] } }],
    [{}, { rolloutPhase: 'FAILED' }],
  ])('skips restartsBeforeRollback with policy %j and observation %j', (policy, changes) => {
    expect(
      getDecisions(
        createHarness({ policy: { restartsBeforeRollback: 1, ...policy } }).observe(1, {
          ...deployRelease('v2', 0),
          ...fireAlarm(0.5),
          ...changes,
        }),
      ),
    ).toEqual([ROLLBACK]);
  });

  it.each([
    ['a crash', withCrash(2), ROLLBACK],
    ['a failed rollout', { rolloutPhase: 'FAILED' }, ROLLBACK],
    [
      'a crash with an older, disabled alarm',
      { ...withCrash(2), ...fireAlarm(-1, { actionsEnabled: false }) },
      ROLLBACK,
    ],
    ['a crash with an older alarm', { ...withCrash(2), ...fireAlarm(-1) }, SUSPECT_REQUEST],
  ])('gets a decision without delay after %s', (_, changes, expected) => {
    expect(getDecisions(createCandidate({}, { rolloutPhase: 'IN_PROGRESS' }).observe(3, changes))).toEqual([expected]);
  });

  it('that crashes during a restart is rolled back before `verify` ends', () => {
    expect(
      getDecisions(
        createFailingCandidate({ restartsBeforeRollback: 2 })
          .observe(4, deployRelease('v2', 4))
          .observe(5, withCrash(4.5)),
      ),
    ).toEqual(['triage allow restart v2', ROLLBACK]);
  });

  it('escalates if nothing is confirmed', () => {
    expect(
      createHarness({ isNew: true }).observe(0, deployRelease('v2', -1)).observe(2, withCrash(1)).state.incident
        .escalationCause,
    ).toBe('nothing_confirmed');
  });

  it('is not restarted after an ineffective rollback', () => {
    const harness = createFailingCandidate().observe(4, deployRelease('v1', 4)).observeEachMinute(5, 20);
    expect([getDecisions(harness), harness.getTranscript('escalated', 'paged')]).toEqual([
      [ROLLBACK],
      ['9 escalated rollback_ineffective', '9 paged escalated [PAGE escalated]'],
    ]);
  });

  it.each([
    [1440, ROLLBACK],
    [1440.01, 'triage confirm rollback v1 stale_rollback'],
  ])('at minute %d after v1 was last live gives %s', (minute, expected) => {
    expect(getDecisions(createCandidate({}, { running: 0 }).observe(minute, fireAlarm(minute)))).toEqual([expected]);
  });

  it.each([
    ['active', 'triage confirm rollback v1 image_moved'],
    ['missing', 'triage deny rollback v1 target_unavailable'],
  ])('with a moved tag and a target that is %s gives %s', (status, expected) => {
    const harness = createCandidate();
    harness.state.confirmed[0].images = { web: 'a' };
    expect(
      getDecisions(
        harness.observe(3, { ...fireAlarm(2), ...withAvailability('v1', status, [{ image: 'web', digest: 'b' }]) }),
      ),
    ).toEqual([expected]);
  });
});

describe('onset', () => {
  it('after the arrival blames the candidate', () => {
    expect(getDecisions(createCandidate().observe(3, fireAlarm(2, { onset: toTime(0.01) })))).toEqual([ROLLBACK]);
  });

  it('at the arrival waits for the rollout and `verify`, then requests an approval', () => {
    const harness = createCandidate({}, { rolloutPhase: 'IN_PROGRESS' })
      .observe(3, fireAlarm(2, { onset: toTime(0) }))
      .observe(6)
      .observe(7, { rolloutPhase: 'COMPLETED' })
      .observe(11.99);
    expect(getDecisions(harness)).toEqual([]);
    expect(getDecisions(harness.observe(12))).toEqual(['triage confirm rollback v1 predates_release+target_suspect']);
  });

  it('of any one alarm after the arrival blames the candidate', () => {
    expect(
      createCandidate()
        .observe(1, { alarms: [createAlarm('ALARM', -1), createAlarm('ALARM', 0.5, { name: 'slow' })] })
        .getEvents('decision'),
    ).toMatchObject([{ action: 'rollback', reasons: ['target_suspect'] }]);
  });

  it('between two candidates rolls back without an approval, after the second had `verify`', () => {
    const harness = createCandidate()
      .observe(3, { ...deployRelease('v3', 3), ...fireAlarm(2) })
      .observe(7.99);
    expect(getDecisions(harness)).toEqual([]);
    expect(getDecisions(harness.observe(8))).toEqual([ROLLBACK]);
  });
});

describe('rollbackWindow', () => {
  const createFallbackRequest = (policy = {}) =>
    createConfirmedSuccessor({ ...LAMBDA_POLICY, ...policy }).observe(20, fireAlarm(20));

  it.each([
    [359.99, FALLBACK_REQUEST],
    [360, 'triage allow restart v2'],
  ])('for a failure at minute %d follows one restart with %s', (minute, expected) => {
    expect(
      getDecisions(
        createConfirmedSuccessor()
          .observe(minute, fireAlarm(minute))
          .observe(361, deployRelease('v2', 361))
          .observe(366),
      ),
    ).toEqual(['triage allow restart v2', expected]);
  });

  it('revokes, then rolls back, on an approval', () => {
    const harness = createFallbackRequest();
    expect(getDecisions(harness)).toEqual([FALLBACK_REQUEST]);
    harness.observe(21).clearTranscript().runStep(22, approveLatest);
    expect(harness.transcript).toEqual([
      '22 operator revoke',
      '22 decision triage allow rollback v1 confirmed_release [acted]',
    ]);
    expect([harness.getEvents('operator')[0].by, getConfirmedReleases(harness), harness.actionRequests[0].id]).toEqual([
      'ops',
      ['v1'],
      `shop.${harness.seq}`,
    ]);
  });

  it('does not revoke in shadow mode', () => {
    expect(
      getConfirmedReleases(
        createConfirmedSuccessor({ mode: 'shadow' }).runStep(20, proposeAs('operator', 'rollback', 'v1')),
      ),
    ).toEqual(['v2', 'v1']);
  });

  it.each([
    [359.99, 'operator allow rollback v1 confirmed_release'],
    [360, 'operator deny rollback v1 rollback_target'],
  ])("decides an operator's rollback at minute %d as %s", (minute, expected) => {
    expect(getDecisions(createConfirmedSuccessor().runStep(minute, proposeAs('operator', 'rollback', 'v1')))).toEqual([
      expected,
    ]);
  });

  it.each([{ rollbackWindow: '0s' }, { rollback: 'never' }])('requests nothing with %j', (policy) => {
    expect(createFallbackRequest(policy).state.approvalRequests).toEqual([]);
  });

  it('does not request an undeployable release', () => {
    expect(
      getDecisions(
        createConfirmedSuccessor(LAMBDA_POLICY).observe(20, { ...fireAlarm(20), ...withAvailability('v1', 'missing') }),
      ),
    ).toEqual(['triage deny restart v2 unsupported']);
  });

  it('does not begin again at a revert', () => {
    expect(
      getDecisions(
        createConfirmedSuccessor(LAMBDA_POLICY)
          .observe(400, deployRelease('v3', 400))
          .observe(402, deployRelease('v2', 402))
          .observe(420, fireAlarm(420)),
      ),
    ).toEqual(['triage deny restart v2 unsupported']);
  });
});

describe("another party's change", () => {
  it('is never undone after a revert', () => {
    const harness = createConfirmedSuccessor()
      .observe(20, { ...deployRelease('v1', 20), ...fireAlarm(19) })
      .observe(24.99);
    expect(getDecisions(harness)).toEqual([]);
    expect(getDecisions(harness.observe(25))).toEqual(['triage allow restart v1']);
  });

  it.each([
    [2.99, 'agent confirm rollback v1 tainted+target_suspect'],
    [3, 'agent confirm rollback v1 tainted'],
  ])('at minute %d, with a recovery at minute 3, later gives %s', (minute, expected) => {
    const harness = createFailingService(NO_PLAYBOOK)
      .observe(3, { ...deployRelease('v2', minute), ...clearAlarm(3) })
      .observe(8)
      .observe(10, fireAlarm(10));
    expect(getDecisions(harness.runStep(10, proposeAs('agent', 'rollback', 'v1')))).toEqual([expected]);
  });
});

describe('a rollback hold', () => {
  const createHeldCandidate = () =>
    createHarness({ policy: LAMBDA_POLICY }).runStep(-1, holdForMigration).observe(0, deployRelease('v2', 0));

  it('requires an approval for a rollback across it', () => {
    expect(getDecisions(createHeldCandidate().observe(3, fireAlarm(2)))).toEqual([
      'triage confirm rollback v1 rollback_held',
    ]);
  });

  it('requires an approval from an operator too', () => {
    expect(
      getDecisions(
        createHeldCandidate()
          .runStep(1, proposeAs('operator', 'rollback', 'v1'))
          .runStep(2, approveLatest),
      ),
    ).toEqual(['operator confirm rollback v1 rollback_held', 'operator allow rollback v1 rollback_held']);
  });

  it('outlasts the next confirmation', () => {
    expect(getDecisions(createHeldCandidate().observe(10).observe(20, fireAlarm(20)))).toEqual([
      'triage confirm rollback v1 rollback_held+confirmed_release',
    ]);
    expect(
      getDecisions(createHeldCandidate().observe(10).runStep(11, revokeAsOperator('v2')).observe(20, fireAlarm(20))),
    ).toEqual(['triage confirm rollback v1 rollback_held']);
  });

  it('does not apply between two later releases', () => {
    expect(
      getDecisions(createHeldCandidate().observe(10).observe(20, deployRelease('v3', 20)).observe(22, fireAlarm(22))),
    ).toEqual(['triage allow rollback v2']);
  });

  it('covers the candidate that is live when it is set', () => {
    expect(
      getDecisions(
        createCandidate()
          .runStep(1, holdForMigration)
          .observe(10)
          .observe(20, deployRelease('v3', 20))
          .observe(22, fireAlarm(22)),
      ),
    ).toEqual(['triage confirm rollback v2 rollback_held']);
  });

  it('is lifted for the rollback target first, then for earlier releases', () => {
    const harness = createHeldCandidate().observe(10).runStep(11, holdForMigration);
    expect(getHoldReleases(harness.runStep(12, liftAsOperator))).toEqual([['v1']]);
    expect(getHoldReleases(harness.runStep(13, liftAsOperator))).toEqual([]);
  });

  it('is dropped when none of its releases is confirmed any longer', () => {
    const harness = createHeldCandidate().observe(10);
    const confirmNext = (number) =>
      harness.observe(number * 20, deployRelease(`v${number}`, number * 20)).observe(number * 20 + 10);
    for (const number of [3, 4, 5]) confirmNext(number);
    expect(getHoldReleases(harness)).toEqual([['v1']]);
    expect(getHoldReleases(confirmNext(6))).toEqual([]);
  });

  it('is one of at most 10', () => {
    const harness = createHarness();
    for (let index = 0; index <= 10; index++) harness.runStep(0, (context) => holdRollbacks(context, 'ci', `${index}`));
    expect(harness.state.rollbackHolds.map(({ reason }) => reason).join()).toBe('1,2,3,4,5,6,7,8,9,10');
  });
});

describe('revokeRelease', () => {
  it('makes the live release a candidate that is neither confirmed again nor overdue', () => {
    const harness = createConfirmedSuccessor().runStep(11, revokeAsOperator('v2')).observe(60);
    expect([harness.pendingEvents.map(({ event }) => event), getConfirmedReleases(harness)]).toEqual([
      [{ type: 'operator', operation: 'revoke', by: 'ops', detail: 'v2' }],
      ['v1'],
    ]);
  });

  it('leaves the live release confirmed when an earlier one is revoked', () => {
    expect(createConfirmedSuccessor().runStep(11, revokeAsOperator('v1')).state).toMatchObject({
      live: { revoked: false },
      confirmed: [{ release: 'v2' }],
    });
  });

  it('rejects a release that is not confirmed', () => {
    expect(() => createCandidate().runStep(1, revokeAsOperator('v2'))).toThrow(
      expect.objectContaining({ kind: 'refused', message: expect.stringContaining('v2') }),
    );
  });
});
