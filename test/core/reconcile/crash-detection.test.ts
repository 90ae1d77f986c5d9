import { describe, expect, it } from 'vitest';
import { createCandidate, NO_PLAYBOOK_POLICY, reportStops } from './incident-fixtures.ts';
import { createHarness, createInstanceFailure, deployRelease, toTime } from './reconcile-harness.ts';

const createStops = (minutes, release = 'v2') =>
  reportStops(...minutes.map((minute, index) => createInstanceFailure(`task${index}`, minute, { release })));

describe('countExits: a candidate', () => {
  it('counts each exit of the live release once, in order, up to the threshold', () => {
    const harness = createCandidate(NO_PLAYBOOK_POLICY)
      .observe(
        3,
        reportStops(
          createInstanceFailure('b', 2.5, { cause: 'exit code 2' }),
          createInstanceFailure('a', 0),
          createInstanceFailure('earlier', -0.01),
          createInstanceFailure('other', 2, { release: 'v1' }),
        ),
      )
      .observe(4, reportStops(createInstanceFailure('a', 0)));
    expect(harness.getEvents('exits')).toEqual([
      {
        type: 'exits',
        release: 'v2',
        total: 2,
        exits: [
          { task: 'a', at: '2027-01-01T00:00:00.000Z', cause: 'exit code 1' },
          { task: 'b', at: '2027-01-01T00:02:30.000Z', cause: 'exit code 2' },
        ],
      },
    ]);
    expect(harness.state.live).toMatchObject({ lastExitAt: toTime(2.5), crashedAt: null });
    harness.clearTranscript().observe(5, reportStops(createInstanceFailure('c', 4), createInstanceFailure('d', 4.5)));
    expect(harness.state.live).toMatchObject({
      failedTaskIds: ['a', 'b', 'c'],
      lastExitAt: toTime(4.5),
      crashedAt: toTime(4),
    });
    expect(harness.observe(9.49).observe(9.5).transcript).toEqual(['5 exits v2 3', '5 opened crashing', '9.5 closed']);
  });

  it.each([
    [1, 3],
    [6, 3],
    [7, 4],
    [5000, 1000],
  ])('with %d desired tasks, crashes at exit %d', (desired, threshold) => {
    const harness = createCandidate(NO_PLAYBOOK_POLICY, { desired })
      .observe(2, createStops(Array(threshold - 1).fill(1)))
      .observe(3, createStops(Array(threshold).fill(1)));
    expect(harness.transcript).toEqual([`2 exits v2 ${threshold - 1}`, `3 exits v2 ${threshold}`, '3 opened crashing']);
  });

  it('has no 10-minute window', () => {
    expect(
      createCandidate({ soak: '1h' })
        .observe(30, createStops([1, 15, 29]))
        .getTranscript('opened'),
    ).toEqual(['30 opened crashing']);
  });

  it('restarts the soak at an exit', () => {
    expect(
      createCandidate()
        .observe(6, createStops([5]))
        .observe(14.99)
        .observe(15).transcript,
    ).toEqual(['6 exits v2 1', '15 confirmed v2']);
  });

  it('ignores exits from before the service was protected', () => {
    expect(createHarness({ isNew: true }).observe(0, createStops([-0.01, 0], 'v1')).state.live.failedTaskIds).toEqual([
      'task1',
    ]);
  });
});

describe('countExits: a confirmed release', () => {
  const createCrashLoop = () => createHarness().observe(2, createStops([0, 1, 2], 'v1'));

  it.each([
    [
      [0, 5, 10],
      ['10 exits v1 3', '10 opened crashing'],
    ],
    [[-0.01, 5, 10], []],
    [[9, 10], []],
  ])('for exits at minutes %j, records %j', (minutes, expected) => {
    expect(createHarness({ policy: NO_PLAYBOOK_POLICY }).observe(10, createStops(minutes, 'v1')).transcript).toEqual(
      expected,
    );
  });

  it('ignores exits from before the confirmation', () => {
    const harness = createCandidate({ soak: '2m' }).observe(3).clearTranscript();
    expect(harness.observe(4, createStops([2.99, 3, 4])).transcript).toEqual([]);
  });

  it('continues a crash loop with fewer exits than the threshold', () => {
    const harness = createCrashLoop()
      .observe(6, reportStops(createInstanceFailure('later', 6, { release: 'v1' })))
      .observe(10.99)
      .observe(11);
    expect(harness.getTranscript('exits', 'closed')).toEqual(['2 exits v1 3', '11 closed [healed]']);
  });

  it('counts from zero after a crash loop has ended', () => {
    const harness = createCrashLoop().observe(7);
    expect(harness.state.live).toMatchObject({ failedTaskIds: [], crashedAt: null });
    expect(harness.clearTranscript().observe(30, createStops([30], 'v1')).transcript).toEqual([]);
  });

  // `crashedAt` stays set while the exits are within 10 minutes, and `isCrashing` is true for any unfinished rollout.
  it('does not reopen an ended crash loop for a deployment without a new exit', () => {
    const stops = createStops([0, 1, 2], 'v1');
    const harness = createCrashLoop()
      .observe(7, stops)
      .clearTranscript()
      .observe(8, { ...deployRelease('v1', 8, 'IN_PROGRESS'), ...stops });
    expect(harness.getTranscript('opened')).toEqual([]);
  });
});
