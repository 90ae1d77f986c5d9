import { describe, expect, it } from 'vitest';
import { getAvailability } from '../../../lib/core/reconcile/availability.ts';
import { createHarness, fireAlarm } from './reconcile-harness.ts';
import { createConfirmedSuccessor, withAvailability } from './release-fixtures.ts';

describe('getAvailability', () => {
  it.each([
    ['web:1', 'a', 'available'],
    ['web@a', 'unreadable', 'available'],
    ['unknown:1', 'b', 'image_moved'],
    ['unknown:1', 'unreadable', 'image_moved'],
    ['unknown@b', 'b', 'available'],
    ['legacy:1', 'a', 'available'],
    ['legacy:1', 'b', 'image_moved'],
    ['web:1', 'b', 'image_moved'],
    ['web:1', 'unreadable', 'image_moved'],
    ['web:1', 'missing', 'image_gone'],
  ])('of image %s with digest %s is %s', (image, digest, expected) => {
    expect(
      getAvailability(
        {
          status: 'active',
          images: [
            { image: 'same', digest: 'a' },
            { image, digest },
          ],
        },
        { same: 'a', 'web:1': 'a', 'web@a': 'a', 'legacy:1@a': 'a' },
      ),
    ).toBe(expected);
  });
});

describe('updateAvailability', () => {
  it('records each change of the last confirmed release', () => {
    const harness = createHarness();
    for (const [minute, status] of ['active', 'inactive', 'inactive', 'missing', 'active'].entries())
      harness.observe(minute, withAvailability('v1', status));
    expect(harness.transcript).toEqual([
      '1 standing v1 inactive [warning]',
      '3 standing v1 missing [warning]',
      '4 standing v1 available',
    ]);
  });

  it('updates an earlier release without a record, and keeps one that was not read', () => {
    const { transcript, state } = createConfirmedSuccessor()
      .observe(11, withAvailability('v1', 'inactive'))
      .observe(12, withAvailability('v2', 'active'));
    expect([transcript, state.confirmed.map(({ availability }) => availability)]).toEqual([
      [],
      ['available', 'inactive'],
    ]);
  });

  it('sends no notice while an alarm fires', () => {
    expect(
      createHarness()
        .observe(1, { ...fireAlarm(1), ...withAvailability('v1', 'inactive') })
        .getTranscript('standing'),
    ).toEqual(['1 standing v1 inactive']);
  });
});
