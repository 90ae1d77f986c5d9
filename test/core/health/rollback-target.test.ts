import { describe, expect, it } from 'vitest';
import { getActiveHolds, getFirstCandidateAt, getPreviousConfirmed } from '../../../lib/core/health/rollback-target.ts';
import { createInitialState } from '../../../lib/core/model/state.ts';
import { createHarness, deployRelease, toTime } from '../reconcile/reconcile-harness.ts';
import { createConfirmedSuccessor } from '../reconcile/release-fixtures.ts';

const createThreeConfirmedReleases = () => createConfirmedSuccessor().observe(20, deployRelease('v3', 20)).observe(30);

describe('getFirstCandidateAt', () => {
  it('returns the deployment time of the successor of the latest confirmed release', () => {
    const { state } = createConfirmedSuccessor().observe(20, deployRelease('v3', 20));
    expect(getFirstCandidateAt(state)).toBe(toTime(20));
  });
});

describe('getPreviousConfirmed', () => {
  it('returns null for an empty release history', () => {
    expect(getPreviousConfirmed(createInitialState(), toTime(0))).toBe(null);
  });

  it('measures liveAgeMs from the arrival of the live release', () => {
    expect(getPreviousConfirmed(createThreeConfirmedReleases().state, toTime(35))).toMatchObject({
      confirmed: { release: 'v2' },
      liveAgeMs: 15 * 60_000,
    });
  });
});

describe('getActiveHolds', () => {
  const rollbackHolds = ['v1', 'v2'].map((release) => ({ by: 'ci', reason: 'migration', releases: [release] }));

  it('uses the confirmed release while a candidate is live', () => {
    const { state } = createHarness().observe(0, deployRelease('v2', 0));
    expect(getActiveHolds({ ...state, rollbackHolds })).toEqual([rollbackHolds[0]]);
  });

  it('uses the live release if none is confirmed', () => {
    expect(getActiveHolds({ ...createHarness().state, confirmed: [], rollbackHolds })).toEqual([rollbackHolds[0]]);
  });

  it('returns no holds without a confirmed or a live release', () => {
    expect(getActiveHolds({ ...createInitialState(), rollbackHolds })).toEqual([]);
  });
});
