import { describe, expect, it } from 'vitest';
import { createInitialFleet } from '../../../lib/core/model/fleet.ts';
import { createInitialState } from '../../../lib/core/model/state.ts';
import { countPagedServices, sendMergedPages } from '../../../lib/core/reconcile/merged-pages.ts';
import { startStorm } from '../../../lib/core/reconcile/storm.ts';
import { createFailingService, createFleet, DAY_MINUTES } from './incident-fixtures.ts';
import { createHarness, fireAlarm, LAMBDA_POLICY, toTime } from './reconcile-harness.ts';

const createQueuedState = (minute, deadlineMinute = minute + 14, storm = null) => ({
  ...createInitialState(),
  incident: { storm, queuedPage: { at: toTime(minute), reason: 'escalated', deadline: toTime(deadlineMinute) } },
});
const createErrorState = (persistent = true) => ({
  ...createInitialState(),
  apiError: { since: toTime(0), cause: 'AccessDenied', persistent },
});
const sendPagesFor = (states) => (context) => sendMergedPages(context, context.storm, new Map(Object.entries(states)));
const createFleetHarness = () => createHarness({ isNew: true });

describe('sendMergedPages: failures', () => {
  it('sends four pages for 40 failing aliases, and names each once', () => {
    const names = Array.from({ length: 40 }, (_, index) => `api${index + 10}`);
    const { services, fleetHarness, observeServices, sweepFleet } = createFleet(names, { policy: LAMBDA_POLICY });
    for (let minute = 1; minute <= 16; minute++) {
      observeServices(names, minute, fireAlarm(0));
      sweepFleet(minute);
    }
    expect(names.filter((name) => services[name].transcript.some((line) => line.includes('PAGE')))).toEqual(
      names.slice(0, 3),
    );
    expect(fleetHarness.transcript).toEqual([`2 merged_page failure ${names.slice(3).join('+')} [PAGE escalated]`]);
  });

  it('waits for a sweep without a new entry, sorts the names, and sends each entry once', () => {
    const step = sendPagesFor({ b: createQueuedState(0), a: createQueuedState(1), healthy: createInitialState() });
    const harness = createFleetHarness().runStep(1.99, step).runStep(2, step).runStep(30, step);
    expect(harness.transcript).toEqual(['2 merged_page failure a+b [PAGE escalated]']);
    expect(harness.pendingEvents[0].notification.entries).toMatchObject([
      { service: 'a', reason: 'escalated', stormAction: null },
      { service: 'b', reason: 'escalated', stormAction: null },
    ]);
    expect(harness.fleet.recentPages.map(({ service }) => service).sort()).toEqual(['a', 'b']);
    expect(harness.fleet.lastMergedPageAt).toBe(toTime(2));
  });

  it('collects for at most 3 minutes', () => {
    const step = sendPagesFor({ a: createQueuedState(0), b: createQueuedState(2.5) });
    expect(createFleetHarness().runStep(2.99, step).runStep(3, step).transcript).toEqual([
      '3 merged_page failure a+b [PAGE escalated]',
    ]);
  });

  it.each([
    ['storm.window', 20, 11],
    ['the earliest deadline', 6, 6],
  ])('delays a further page until %s', (_, deadlineMinute, expectedMinute) => {
    const step = sendPagesFor({ b: createQueuedState(2, deadlineMinute), c: createQueuedState(2, 20) });
    const harness = createFleetHarness()
      .runStep(1, sendPagesFor({ a: createQueuedState(0) }))
      .clearTranscript();
    expect(harness.runStep(expectedMinute - 0.01, step).runStep(expectedMinute, step).transcript).toEqual([
      `${expectedMinute} merged_page failure b+c [PAGE escalated]`,
    ]);
  });

  it('leaves the fleet unchanged without a queued page', () => {
    const harness = createFleetHarness().runStep(1, sendPagesFor({ a: createFailingService().state }));
    expect([harness.transcript, harness.fleet]).toEqual([[], createInitialFleet()]);
  });

  it('keeps the time of a page until its service has recorded it, and for at least 10 minutes', () => {
    const state = createQueuedState(0);
    const step = sendPagesFor({ a: { ...state, incident: { ...state.incident, openedAt: toTime(0) } } });
    const harness = createFleetHarness().runStep(1, step).runStep(2, step);
    expect(harness.fleet.mergedPageTimes).toEqual({ [`a@${toTime(0)}`]: toTime(1) });
    expect(Object.keys(harness.runStep(10.99, sendPagesFor({})).fleet.mergedPageTimes)).toHaveLength(1);
    expect(harness.runStep(11, sendPagesFor({})).fleet.mergedPageTimes).toEqual({});
  });

  it('sends a storm page if a storm holds any entry, and marks only that storm', () => {
    const harness = createFleetHarness()
      .runStep(0, (context) => {
        startStorm(context, 'restart');
        startStorm(context, 'rollback');
      })
      .clearTranscript();
    harness.runStep(1, sendPagesFor({ a: createQueuedState(0, 14, 'restart'), b: createQueuedState(0) }));
    harness.runStep(11, sendPagesFor({ c: createQueuedState(5) }));
    expect(harness.transcript).toEqual([
      '1 merged_page storm a+b [PAGE storm]',
      '11 merged_page failure c [PAGE escalated]',
    ]);
    expect(harness.fleet.storms.map(({ action, paged }) => [action, paged])).toEqual([
      ['restart', true],
      ['rollback', false],
    ]);
  });

  it('omits a service whose storm has released it', () => {
    const step = sendPagesFor({ a: createQueuedState(0, 14, 'restart'), b: createQueuedState(0) });
    expect(createFleetHarness().runStep(1, step).transcript).toEqual(['1 merged_page failure b [PAGE escalated]']);
  });

  it.each([
    [99, [99]],
    [101, [99, 2]],
  ])('splits %d names of 58 characters into pages of %j', (count, expected) => {
    const states = Object.fromEntries(
      Array.from({ length: count }, (_, index) => [String(index).padStart(58, 'x'), createQueuedState(0)]),
    );
    const harness = createFleetHarness().runStep(1, sendPagesFor(states));
    expect(harness.getEvents('merged_page').map(({ services }) => services.length)).toEqual(expected);
  });
});

describe('sendMergedPages: errors', () => {
  const sendErrorPage = sendPagesFor({ a: createErrorState() });

  it('lists persistent errors and unparsable states with their causes', () => {
    const harness = createFleetHarness().runStep(
      0,
      sendPagesFor({ a: createErrorState(), b: new Error('InvalidState'), c: createErrorState(false) }),
    );
    expect(harness.transcript).toEqual(['0 merged_page error a+b [PAGE failed]']);
    expect(harness.pendingEvents[0].notification.entries.map(({ cause }) => cause)).toEqual([
      'AccessDenied',
      'InvalidState',
    ]);
  });

  it('pages once, and then daily', () => {
    const harness = createFleetHarness();
    for (const minute of [0, 100, 1439.99, 1440]) harness.runStep(minute, sendErrorPage);
    expect(harness.transcript).toEqual([
      '0 merged_page error a [PAGE failed]',
      '1440 merged_page error a [PAGE failed]',
    ]);
  });

  it("does not let one service's error hide another's", () => {
    const harness = createFleetHarness().runStep(0, sendErrorPage).clearTranscript();
    expect(harness.runStep(1, sendPagesFor({ a: createErrorState(), b: createErrorState() })).transcript).toEqual([
      '1 merged_page error b [PAGE failed]',
    ]);
  });

  it.each([
    [59.99, 1],
    [60, 2],
  ])('for an error that is absent at minute %d and returns, sends %d pages', (minute, expectedCount) => {
    const harness = createFleetHarness()
      .runStep(0, sendErrorPage)
      .runStep(minute, sendPagesFor({}))
      .runStep(61, sendErrorPage);
    expect(harness.transcript).toHaveLength(expectedCount);
  });

  it('pages for a second error an hour after the page for the first', () => {
    const sendSecondPage = sendPagesFor({
      a: { ...createErrorState(), apiError: { since: toTime(30), cause: 'x', persistent: true } },
    });
    const harness = createFleetHarness()
      .runStep(0, sendErrorPage)
      .runStep(59.99, sendSecondPage)
      .runStep(60, sendSecondPage);
    expect(harness.transcript).toEqual(['0 merged_page error a [PAGE failed]', '60 merged_page error a [PAGE failed]']);
  });
});

describe('countPagedServices', () => {
  const countServices =
    (...services) =>
    (context) =>
      countPagedServices(context, services);

  it("keeps each service's latest page for a day", () => {
    const harness = createFleetHarness()
      .runStep(0, countServices('a'))
      .runStep(0.01, countServices('b', 'c'))
      .runStep(DAY_MINUTES, countServices('b'));
    expect(harness.fleet.recentPages).toEqual([
      { service: 'c', at: toTime(0.01) },
      { service: 'b', at: toTime(DAY_MINUTES) },
    ]);
  });

  it('keeps one service more than the largest storm.services', () => {
    const names = Array.from({ length: 150 }, (_, index) => `s${index}`);
    const harness = createFleetHarness()
      .runStep(0, countServices('a'))
      .runStep(1, countServices(...names));
    expect(harness.fleet.recentPages.map(({ service }) => service)).toEqual(names.slice(-101));
  });
});
