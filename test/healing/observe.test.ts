import { expect, it, vi } from 'vitest';
import { createCloudWatchAlarms } from '../../lib/aws/alarms.ts';
import { createInitialState } from '../../lib/core/model/state.ts';
import { observeServiceDetails } from '../../lib/healing/observe.ts';
import { createTargetsPort } from '../../lib/targets/adapters.ts';
import { replyWithError, startCannedAws } from '../aws/canned-aws.ts';
import { PAY_TARGET } from '../aws/fixtures.ts';

it.each([
  [360, true],
  [480, false],
])('counts a first call at %i s of a 600 s soak, under a 180 s alarm, as evidence: %s', async (calledAt, invoked) => {
  await startCannedAws({
    GetMetricStatistics: ({ EndTime }) => ({ Datapoints: calledAt < EndTime ? [{ Sum: 1 }] : [] }),
  });
  const { kind, ...lambda } = PAY_TARGET;
  const live = { release: '4', deployment: 'r', firstObservedAt: 0, rolledOutAt: 0, upSince: 0, crashedAt: null };
  const state = { ...createInitialState(), live, alarms: [{ value: 'OK', since: 0, window: 180_000 }] };
  const observation = await observeServiceDetails(
    { clock: { now: () => 600_000 }, targets: createTargetsPort() } as never,
    { [kind]: lambda, soak: '10m' } as never,
    state as never,
    { at: 600_000, target: live, alarms: [] } as never,
  );
  expect(observation.soakEvidence?.invoked).toBe(invoked);
});

it('logs an error from ListAlarmMuteRules, and returns the observation', async () => {
  await startCannedAws({ ListAlarmMuteRules: () => replyWithError('InvalidAction') });
  const { kind, ...lambda } = PAY_TARGET;
  const log = { error: vi.fn() };
  const observation = await observeServiceDetails(
    { clock: { now: () => 0 }, log, targets: createTargetsPort(), alarms: createCloudWatchAlarms() } as never,
    { name: 'pay', [kind]: lambda } as never,
    createInitialState(),
    { at: 0, target: { release: '4', deployment: 'r' }, alarms: [{ name: 'errors', value: 'ALARM' }] } as never,
  );
  expect(observation).toMatchObject({ muted: [], muteUnknown: ['errors'] });
  expect(log.error.mock.calls).toEqual([
    ['Could not read mute rules', { service: 'pay', alarm: 'errors', error: 'InvalidAction: no' }],
  ]);
});
