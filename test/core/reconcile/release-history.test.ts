import { describe, expect, it } from 'vitest';
import { getPreviousConfirmed } from '../../../lib/core/health/rollback-target.ts';
import { getUndoneReleases, revokeReleases } from '../../../lib/core/reconcile/release-history.ts';
import { createHarness, deployRelease, fireAlarm, proposeAs, toTime } from './reconcile-harness.ts';
import {
  createCandidate,
  createConfirmedSuccessor,
  createFailingCandidate,
  getConfirmedReleases,
  NO_PLAYBOOK,
} from './release-fixtures.ts';

const getHistory = ({ state }) => state.releaseHistory.map(({ release }) => release);

describe('getUndoneReleases', () => {
  it.each([
    [['a', 'b', 'c'], 'a', ['b', 'c']],
    [['a', 'b'], 'b', []],
    [['a'], 'b', []],
    [['web:9', 'web:11'], 'web:10', ['web:11']],
    [['web:9', 'web:11'], 'web:8', ['web:9', 'web:11']],
    [['web:9'], 'web:10', []],
    [['web:9'], 'api:1', []],
    [['10', '12'], '11', ['12']],
    [['web:9'], 'web:7', []],
    [['v9'], 'v1', []],
    [['9a'], '1a', []],
  ])('of history %j and release %s is %j', (history, release, expected) => {
    expect(
      getUndoneReleases(
        { releaseHistory: history.map((name) => ({ release: name })), undoneReleases: ['web:7'] },
        release,
      ),
    ).toEqual(expected);
  });
});

describe('updateReleaseHistory', () => {
  it('appends an arrival once', () => {
    expect(createHarness().observe(1, deployRelease('v2', 0)).observe(2).state.releaseHistory.slice(1)).toEqual([
      { release: 'v2', earliestDeployedAt: toTime(0), arrivedAt: toTime(1) },
    ]);
  });

  it("revokes a confirmed release on another party's revert, and sends a notice", () => {
    const harness = createConfirmedSuccessor().observe(20, deployRelease('v1', 20));
    expect(harness.transcript).toEqual(['20 release v1 confirmed', '20 reverted v2 v1 revoked=v2 [reverted]']);
    expect(harness.state).toMatchObject({
      confirmed: [{ release: 'v1', lastLiveAt: null }],
      releaseHistory: [{ release: 'v1', arrivedAt: toTime(-60) }],
      live: { rolledBackFrom: 'v2' },
      rolledBackReleases: [],
    });
  });

  it('reports the revert of a candidate without a revocation', () => {
    expect(createCandidate().observe(2, deployRelease('v1', 2)).getEvents('reverted')).toEqual([
      { type: 'reverted', release: 'v2', to: 'v1', revoked: [] },
    ]);
  });

  it('revokes every release that a revert skips', () => {
    expect(
      createConfirmedSuccessor()
        .observe(20, deployRelease('v3', 20))
        .observe(30)
        .observe(40, deployRelease('v1', 40))
        .getTranscript('reverted'),
    ).toEqual(['40 reverted v3 v1 revoked=v3 revoked=v2 [reverted]']);
  });

  it('gives no arrival time to an unseen earlier revision', () => {
    const harness = createHarness()
      .observe(0, deployRelease('web:5', 0))
      .observe(10)
      .observe(20, deployRelease('web:4', 20));
    expect([getConfirmedReleases(harness), harness.state.releaseHistory.at(-1)]).toEqual([
      ['v1'],
      { release: 'web:4', earliestDeployedAt: toTime(20), arrivedAt: null },
    ]);
    expect(getPreviousConfirmed(harness.observe(30).state, toTime(30))).toBeNull();
  });

  it("does not report the gate's own rollback as a revert", () => {
    const harness = createFailingCandidate().observe(4, deployRelease('v1', 4));
    expect([harness.getEvents('reverted'), harness.state.rolledBackReleases, getHistory(harness)]).toEqual([
      [],
      ['v2'],
      ['v1'],
    ]);
  });

  it('keeps 10 rolled back releases, until one is confirmed', () => {
    const harness = createHarness();
    for (let minute = 1; minute <= 11; minute++)
      harness
        .observe(minute, deployRelease(`r${minute}`, minute))
        .runStep(minute, proposeAs('operator', 'rollback', 'v1'))
        .observe(minute + 0.5, deployRelease('v1', minute + 0.5));
    expect(harness.observe(20, deployRelease('r5', 20)).observe(30).state.rolledBackReleases.join()).toBe(
      'r2,r3,r4,r6,r7,r8,r9,r10,r11',
    );
  });

  it('keeps the latest 50 releases, each confirmed release and its successor', () => {
    const harness = createHarness();
    for (let minute = 1; minute <= 53; minute++) harness.observe(minute, deployRelease(`r${minute}`, minute));
    expect([getHistory(harness).length, ...getHistory(harness).slice(0, 3)]).toEqual([52, 'v1', 'r1', 'r4']);
  });

  it.each([
    ['an arrival', 'web:6', 0],
    ['a revert', 'web:4', 7],
  ])('ends the backoff only on an arrival (%s)', (_, release, expected) => {
    const harness = createHarness({ policy: NO_PLAYBOOK }).observe(0, deployRelease('web:5', 0));
    harness.state.backoffUntil = 7;
    expect(harness.observe(1, fireAlarm(1)).observe(2, deployRelease(release, 2)).state).toMatchObject({
      backoffUntil: expected,
      incident: { backoffUntil: expected },
    });
  });
});

describe('revokeReleases', () => {
  const createReplacedCandidate = (release) => ({
    release,
    deployment: 'd0',
    images: {},
    healthySince: toTime(0),
    lastLiveAt: toTime(1),
  });

  it('ends the soak of the revoked candidates only', () => {
    const { state } = createHarness();
    state.replacedCandidates = ['v2', 'v3'].map(createReplacedCandidate);
    expect(revokeReleases(state, ['v2'])).toEqual([]);
    expect(state.replacedCandidates).toEqual([createReplacedCandidate('v3')]);
  });

  it('keeps the live release in the history, and lastLiveAt of its predecessor', () => {
    const harness = createConfirmedSuccessor();
    const { lastLiveAt } = harness.state.confirmed[1];
    expect(typeof lastLiveAt).toBe('number');
    expect(revokeReleases(harness.state, ['v2'])).toEqual(['v2']);
    expect(getHistory(harness)).toEqual(['v1', 'v2']);
    expect(harness.state.confirmed).toMatchObject([{ release: 'v1', lastLiveAt }]);
  });

  it('removes the history entry if no release is live', () => {
    const harness = createConfirmedSuccessor();
    harness.state.live = null;
    revokeReleases(harness.state, ['v2']);
    expect(getHistory(harness)).toEqual(['v1']);
  });

  it('keeps the latest 50 undone releases, without duplicates', () => {
    const { state } = createHarness();
    const releases = Array.from({ length: 52 }, (_, index) => `web:${index}`);
    state.undoneReleases = releases.slice(0, 50);
    revokeReleases(state, releases.slice(49));
    expect(state.undoneReleases).toEqual(releases.slice(2));
  });
});

describe('the release history of replaced candidates', () => {
  it('keeps the latest 50 entries if none is confirmed', () => {
    const harness = createHarness({ isNew: true });
    const releases = Array.from({ length: 52 }, (_, index) => `web:${index + 1}`);
    for (const [minute, release] of releases.entries())
      harness.observe(minute, deployRelease(release, minute, 'IN_PROGRESS'));
    expect(getHistory(harness)).toEqual(releases.slice(2));
  });

  it.each([
    ['v2', []],
    ['v3', ['v2']],
  ])('after a revert to %s, continues the soak of %j', (release, expected) => {
    const harness = createCandidate().observe(6, deployRelease('v3', 6)).observe(7, deployRelease('v4', 7));
    const getCandidates = () => harness.state.replacedCandidates.map((candidate) => candidate.release);
    expect(getCandidates()).toEqual(['v2']);
    harness.observe(8, deployRelease(release, 8));
    expect(getCandidates()).toEqual(expected);
  });
});
