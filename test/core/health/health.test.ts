import { describe, expect, it } from 'vitest';
import { getSoakEnd, isCandidate, isCrashing, isSilenced, isUnhealthy } from '../../../lib/core/health/health.ts';
import { createInitialState } from '../../../lib/core/model/state.ts';
import { createHarness, createPolicy, toTime } from '../reconcile/reconcile-harness.ts';

function createCrashedState(overrides) {
  const { state } = createHarness();
  return { ...state, live: { ...state.live, crashedAt: toTime(0), ...overrides } };
}

describe('a state without a live release', () => {
  it('is not a candidate, unhealthy or soaking', () => {
    const state = createInitialState();
    expect(isCandidate(state)).toBe(false);
    expect(isUnhealthy(state, createPolicy(), toTime(0))).toBe(false);
    expect(getSoakEnd(state, createPolicy())).toBe(null);
  });
});

describe('isCrashing', () => {
  it.each([
    ['before the rollout completes', { rolledOutAt: null, lastExitAt: toTime(0) }, 60, true],
    ['within verify of the last exit', { lastExitAt: toTime(4) }, 8, true],
    ['verify after the last exit', { lastExitAt: toTime(4) }, 9, false],
    ['within verify of crashedAt, without lastExitAt', { lastExitAt: null }, 4, true],
  ])('%s', (_, overrides, minute, expected) => {
    expect(isCrashing(createCrashedState(overrides), createPolicy({ verify: '5m' }), toTime(minute))).toBe(expected);
  });
});

describe('isSilenced', () => {
  const noData = { value: 'INSUFFICIENT_DATA' };

  it.each([
    ['a silenced alarm without data and an OK alarm', [{ ...noData, silenced: true }, { value: 'OK' }], true],
    ['a muted alarm without data', [{ ...noData, muted: true }], true],
    ['a silenced OK alarm', [{ value: 'OK', silenced: true }], false],
    ['a silenced and an unsilenced alarm without data', [{ ...noData, silenced: true }, noData], false],
    ['a silenced firing alarm and an unsilenced one without data', [{ value: 'ALARM', silenced: true }, noData], true],
  ])('with %s', (_, alarms, expected) => {
    const { state, policy } = createHarness();
    state.alarms = alarms.map((alarm, index) => ({ ...state.alarms[0], name: `alarm-${index}`, ...alarm }));
    expect(isSilenced(state, policy, toTime(0))).toBe(expected);
  });
});
