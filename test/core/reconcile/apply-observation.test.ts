import { describe, expect, it } from 'vitest';
import { clearAlarm, createAlarm, createHarness, fireAlarm, LAMBDA_POLICY, toTime } from './reconcile-harness.ts';
import { createFailingService, NO_PLAYBOOK } from './release-fixtures.ts';

describe('applyObservation', () => {
  it.each([
    [4.99, false],
    [5, true],
  ])('after an observation at minute 5, applies one from minute %d: %s', (minute, expected) => {
    expect(createHarness().observe(5).observe(minute).result).toBe(expected);
  });

  it.each([
    [{}, { details: { target: null } }, 'main/web'],
    [LAMBDA_POLICY, { details: { target: null } }, 'api:live'],
    [{}, { alarms: [createAlarm('OK', 0, { name: 'other' })] }, '5xx'],
  ])('records a missing resource and stops (%#)', (policy, changes, name) => {
    const harness = createHarness({ policy }).observe(0, changes);
    expect([harness.result, harness.transcript]).toEqual([false, ['0 blind [PAGE failed]']]);
    expect(harness.state.observationError).toEqual({ cause: expect.stringContaining(name), pagedAt: toTime(0) });
  });

  it('clears apiError', () => {
    const harness = createHarness();
    harness.state.apiError = { since: 0, cause: 'throttled', persistent: false };
    expect(harness.observe(0).state.apiError).toBeNull();
  });

  it('sets protectedAt and createdAt at the first observation only', () => {
    expect(createHarness().state).toMatchObject({ protectedAt: toTime(-60), createdAt: toTime(-90) });
  });
});

describe('updateAlarms', () => {
  it.each([
    [3.99, 'ALARM'],
    [4, 'OK'],
  ])('after a change at minute 4, an OK from minute %d gives %s', (since, expected) => {
    expect(
      createHarness({ policy: NO_PLAYBOOK }).observe(5, fireAlarm(4)).observe(6, clearAlarm(since)).state.alarms[0]
        .value,
    ).toBe(expected);
  });

  it('compares a snapshot only with the same alarm', () => {
    const withSlowAlarm = (value, since) => ({
      alarms: [createAlarm('OK', 0), createAlarm(value, since, { name: 'slow' })],
    });
    expect(
      createHarness().observe(1, withSlowAlarm('OK', -9)).observe(2, withSlowAlarm('ALARM', -1)).state.alarms[1].value,
    ).toBe('ALARM');
  });

  it.each([
    [{}, false],
    [{ suppressed: true }, true],
    [{ actionsEnabled: false }, true],
  ])('maps %j to silenced: %s', (overrides, silenced) => {
    expect(createHarness().observe(1, fireAlarm(0, { onset: toTime(-2), ...overrides })).state.alarms).toEqual([
      { name: '5xx', value: 'ALARM', since: toTime(0), onset: toTime(-2), window: 60_000, silenced, muted: false },
    ]);
  });

  it.each([
    [{}, true],
    [{ details: { muted: [] } }, false],
    [clearAlarm(2), false],
  ])('keeps a mute until it is read again or the alarm clears (%#)', (changes, expected) => {
    expect(
      createHarness()
        .observe(1, { ...fireAlarm(0), details: { muted: ['5xx'] } })
        .observe(2, changes).state.alarms[0].muted,
    ).toBe(expected);
  });

  it('records each change during an incident once', () => {
    expect(
      createFailingService(NO_PLAYBOOK).observe(2).observe(3, clearAlarm(2.5)).observe(4).getEvents('alarm'),
    ).toEqual([{ type: 'alarm', alarm: '5xx', value: 'OK', since: '2027-01-01T00:02:30.000Z' }]);
  });

  it.each([{ escalationCause: 'unsupported' }, { storm: 'restart' }])(
    'records no change in an incident with %j',
    (fields) => {
      const harness = createFailingService(NO_PLAYBOOK);
      Object.assign(harness.state.incident, fields);
      expect(harness.observe(2, clearAlarm(2)).getEvents('alarm')).toEqual([]);
    },
  );
});
