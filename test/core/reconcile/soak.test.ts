import { describe, expect, it } from 'vitest';
import {
  clearAlarm,
  createAlarm,
  createHarness,
  createInstanceFailure,
  deployRelease,
  fireAlarm,
  toTime,
} from './reconcile-harness.ts';
import {
  createCandidate,
  createConfirmedSuccessor,
  getConfirmedReleases,
  getDecisions,
  NO_PLAYBOOK,
  revokeAsOperator,
  withProof,
} from './release-fixtures.ts';

const withWindow = (minutes) => ({ alarms: [createAlarm('OK', -90, { window: minutes * 60_000 })] });

describe('updateSoak', () => {
  it('confirms a candidate after `soak`, with its images', () => {
    const harness = createCandidate()
      .observe(9.99)
      .observe(10, withProof(true, { web: 'a' }))
      .observe(11);
    expect(harness.transcript).toEqual(['10 confirmed v2']);
    expect(harness.state.confirmed[0]).toEqual({
      release: 'v2',
      at: toTime(10),
      deployment: 'd0',
      images: { web: 'a' },
      lastLiveAt: null,
      availability: 'available',
      suspect: false,
    });
  });

  it.each(['instanceFailures', 'soakEvidence'])('does not confirm until `%s` has been read', (detail) => {
    expect(
      createCandidate()
        .observe(10, { details: { [detail]: undefined } })
        .observe(11).transcript,
    ).toEqual(['11 confirmed v2']);
  });

  it('restarts the soak at the first traffic after a soak without any', () => {
    expect(
      createCandidate()
        .observe(10, withProof(false))
        .observe(12, withProof(false))
        .observe(20)
        .observe(29.99)
        .observe(30).transcript,
    ).toEqual(['30 confirmed v2']);
  });

  it('does not restart the soak for traffic that starts within it', () => {
    expect(createCandidate({}, withProof(false)).observe(9).observe(10).transcript).toEqual(['10 confirmed v2']);
  });

  it('lasts at least the alarm window plus a minute', () => {
    expect(createCandidate({}, withWindow(20)).observe(20.99).observe(21).transcript).toEqual(['21 confirmed v2']);
    expect(getConfirmedReleases(createCandidate({ alarms: [], soak: '0s' }, { alarms: [] }))).toEqual(['v2', 'v1']);
  });

  it('starts when the last alarm becomes OK', () => {
    expect(
      createCandidate({}, { alarms: [createAlarm('INSUFFICIENT_DATA', -9)] })
        .observe(11)
        .observe(12, clearAlarm(12))
        .observe(21.99)
        .observe(22).transcript,
    ).toEqual(['22 confirmed v2']);
  });

  it('clears the exits of a release that it confirms', () => {
    expect(
      createCandidate()
        .observe(1, { details: { instanceFailures: [createInstanceFailure('a', 1)] } })
        .observe(10.99)
        .observe(11).state,
    ).toMatchObject({ live: { failedTaskIds: [] }, confirmed: [{ at: toTime(11) }, {}] });
  });

  it('updates the images of a redeployed confirmed release once, and keeps its time', () => {
    const harness = createHarness()
      .observe(0, deployRelease('v1', 0))
      .observe(10, withProof(true, { web: 'b' }))
      .observe(11, withProof(true, { web: 'c' }));
    expect([harness.transcript, harness.state.confirmed]).toMatchObject([
      [],
      [{ at: toTime(-30), deployment: 'd0', images: { web: 'b' } }],
    ]);
  });

  it('keeps 5 confirmed releases', () => {
    const harness = createHarness();
    for (const number of [2, 3, 4, 5, 6])
      harness.observe(number * 20, deployRelease(`v${number}`, number * 20)).observe(number * 20 + 10);
    expect(getConfirmedReleases(harness)).toEqual(['v6', 'v5', 'v4', 'v3', 'v2']);
  });

  it('reports a candidate once, 30 minutes after its soak could have ended', () => {
    expect(
      createCandidate({}, { rolloutPhase: 'IN_PROGRESS' }).observe(39.99).observe(40).observe(41).transcript,
    ).toEqual(['40 overdue v2 [warning]']);
  });

  it.each([
    ['soaking', { rolloutPhase: 'COMPLETED' }],
    ['scaled to zero', { desired: 0 }],
    ['failing', fireAlarm(40)],
  ])('does not report a candidate that is %s as overdue', (_, changes) => {
    expect(
      createCandidate(NO_PLAYBOOK, { rolloutPhase: 'IN_PROGRESS' }).observe(41, changes).getEvents('overdue'),
    ).toEqual([]);
  });
});

describe('a replaced candidate', () => {
  const createReplacedCandidate = () => createCandidate(NO_PLAYBOOK).observe(6, deployRelease('v3', 6));

  it('is confirmed when its own soak ends, and becomes the rollback target', () => {
    const harness = createCandidate({}, withProof(true, { web: 'a' }))
      .observe(6, deployRelease('v3', 6))
      .observe(9.99)
      .observe(10)
      .observe(11)
      .observe(12, fireAlarm(12));
    expect([harness.getTranscript('confirmed'), getDecisions(harness)]).toEqual([
      ['10 confirmed v2'],
      ['triage allow rollback v2'],
    ]);
    expect(harness.state.confirmed[0]).toMatchObject({ deployment: 'd0', images: { web: 'a' }, lastLiveAt: toTime(6) });
  });

  it.each([
    [4.99, 1, 'v1'],
    [5, 1, 'v2'],
    [6.99, 6, 'v1'],
    [7, 6, 'v2'],
  ])(
    'that served %d minutes with an alarm window of %d leaves %s last confirmed',
    (minute, windowMinutes, expected) => {
      expect(
        getConfirmedReleases(
          createCandidate({}, withWindow(windowMinutes)).observe(minute, deployRelease('v3', minute)).observe(10),
        )[0],
      ).toBe(expected);
    },
  );

  it.each([
    ['no traffic', withProof(false)],
    ['no running task', { running: 0 }],
    ['an alarm without data', { alarms: [createAlarm('INSUFFICIENT_DATA', 0)] }],
  ])('with %s does not go on soaking', (_, changes) => {
    expect(
      createCandidate({}, changes).observe(6, { ...deployRelease('v3', 6), running: 2 }).state.replacedCandidates,
    ).toEqual([]);
  });

  it.each([
    ['an alarm fires', fireAlarm(7), false],
    ['an alarm fired between observations', clearAlarm(7), false],
    ['no task runs', { running: 0 }, false],
    ['the service scales to zero', { desired: 0 }, false],
    ['the rollout of its successor fails', deployRelease('v4', 7, 'FAILED'), false],
    ['one of its tasks crashes', { details: { instanceFailures: [createInstanceFailure('a', 5)] } }, false],
    ['it is reverted', deployRelease('v1', 7), false],
    ['it is live again', deployRelease('v2', 7), false],
    ['an exit predates its soak', { details: { instanceFailures: [createInstanceFailure('a', 0)] } }, true],
    [
      "another release's task exits",
      { details: { instanceFailures: [createInstanceFailure('a', 7, { release: 'v3' })] } },
      true,
    ],
  ])('when %s (%#)', (_, changes, isSoaking) => {
    expect(
      createReplacedCandidate()
        .observe(8, changes)
        .state.replacedCandidates.map(({ release }) => release),
    ).toEqual(isSoaking ? ['v2'] : []);
  });

  it('is not confirmed until exits have been read', () => {
    expect(
      createReplacedCandidate()
        .observe(10, { details: { instanceFailures: undefined } })
        .observe(11)
        .getTranscript('confirmed'),
    ).toEqual(['11 confirmed v2']);
  });

  it('is confirmed in order of arrival', () => {
    expect(
      getConfirmedReleases(
        createReplacedCandidate()
          .observe(12, { ...deployRelease('v4', 12), details: { instanceFailures: undefined } })
          .observe(16),
      ),
    ).toEqual(['v3', 'v2', 'v1']);
  });

  it('is not confirmed again after a revocation', () => {
    expect(
      getConfirmedReleases(
        createConfirmedSuccessor().runStep(11, revokeAsOperator('v2')).observe(12, deployRelease('v3', 12)).observe(13),
      ),
    ).toEqual(['v1']);
  });
});
