import { expect, it } from 'vitest';
import { createHarness, deployRelease, fireAlarm } from './reconcile-harness.ts';
import { withAvailability } from './release-fixtures.ts';

const MUTE_UNKNOWN = { details: { releases: new Map(), muted: [], muteUnknown: ['5xx'] } };
const withDigest = (image, digest) => withAvailability('v1', 'active', [{ image, digest }]);
const createCandidate = () => createHarness().observe(0, deployRelease('v2', 0));

it('rolls back when the mute rules are unknown, and records the failed read once', () => {
  const harness = createCandidate()
    .observe(3, { ...fireAlarm(3), ...MUTE_UNKNOWN })
    .observe(3.1)
    .observe(3.2, MUTE_UNKNOWN);
  expect(harness.actionRequests).toMatchObject([{ action: 'rollback', release: 'v1' }]);
  expect(harness.getEvents('read_failed')).toEqual([{ type: 'read_failed', read: 'mute_rules', resources: ['5xx'] }]);
});

it('keeps a muted alarm muted when its mute rules are unknown', () => {
  const { state, actionRequests } = createCandidate()
    .observe(3, { ...fireAlarm(3), details: { muted: ['5xx'] } })
    .observe(4, MUTE_UNKNOWN);
  expect([state.alarms[0].muted, actionRequests]).toEqual([true, []]);
});

it('requests an approval for a rollback to a tag that is unreadable', () => {
  const harness = createCandidate();
  harness.state.confirmed[0].images = { 'web:1': 'a' };
  harness.observe(3, { ...fireAlarm(3), ...withDigest('web:1', 'unreadable') });
  expect(harness.getEvents('decision')).toMatchObject([{ decision: 'confirm', reasons: ['image_moved'] }]);
});

it('records a failed read again after a successful one', () => {
  const harness = createHarness();
  for (const [minute, digest] of ['unreadable', 'unreadable', 'a', 'unreadable', 'a'].entries())
    harness.observe(minute, withDigest('web@a', digest));
  expect(harness.transcript).toEqual(['0 read_failed', '3 read_failed']);
  expect(harness.state).not.toHaveProperty('failedReads');
});

it('keeps image_gone while the image is unreadable', () => {
  const { state } = createHarness()
    .observe(0, withDigest('web@a', 'missing'))
    .observe(1, withDigest('web@a', 'unreadable'));
  expect(state.confirmed[0].availability).toBe('image_gone');
});
