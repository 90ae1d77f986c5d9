import { describe, expect, it } from 'vitest';
import { countPagedServices } from '../../../lib/core/reconcile/merged-pages.ts';
import {
  APPROVAL_POLICY,
  createFailingService,
  createServiceInBackoff,
  createServiceInStorm,
  DAY_MINUTES,
  NO_PLAYBOOK_POLICY,
  NO_RESTART_POLICY,
  reconcileFleetWith,
} from './incident-fixtures.ts';
import {
  clearAlarm,
  createAlarm,
  createHarness,
  deployRelease,
  fireAlarm,
  proposeAs,
  toTime,
} from './reconcile-harness.ts';

/** `services` paged at `minute`. */
const createServiceAfterPages = (policy, minute = 0, services = ['a', 'b', 'c']) =>
  createHarness({ policy }).runStep(minute, (context) => countPagedServices(context, services));

describe('updatePaging', () => {
  it('records the page, starts the backoff, and counts the service', () => {
    const harness = createFailingService(NO_RESTART_POLICY);
    expect(harness.getEvents('paged')).toEqual([{ type: 'paged', reason: 'escalated', merged: false }]);
    expect(harness.state.incident.page).toEqual({ at: toTime(1), reason: 'escalated', alarms: ['5xx'] });
    expect(harness.state).toMatchObject({ lastPagedAt: toTime(1), backoffUntil: toTime(1 + DAY_MINUTES) });
    expect(harness.fleet.recentPages).toEqual([{ service: 'shop', at: toTime(1) }]);
  });

  it('accumulates the alarms that its pages reported', () => {
    const alarms = [createAlarm('OK', 70), createAlarm('ALARM', 70, { name: 'slow' })];
    expect(createFailingService(NO_RESTART_POLICY).observe(70, { alarms }).state.incident.page.alarms).toEqual([
      '5xx',
      'slow',
    ]);
  });

  it('defers a page that is due during health until the failure resumes', () => {
    const harness = createFailingService(NO_PLAYBOOK_POLICY)
      .observe(13, clearAlarm(13))
      .observe(14)
      .observe(16, fireAlarm(16));
    expect(harness.getTranscript('paged')).toEqual(['16 paged deadline [PAGE failing]']);
  });

  it('sends no page if the failure does not resume', () => {
    const harness = createFailingService(NO_PLAYBOOK_POLICY).observe(13, clearAlarm(13)).observeEachMinute(14, 18);
    expect(harness.getTranscript('paged', 'closed')).toEqual(['18 closed']);
  });

  it("renews the playbook's approval request, and not a tainted one", () => {
    const harness = createServiceInBackoff(APPROVAL_POLICY)
      .observe(100, fireAlarm(100))
      .runStep(101, proposeAs('agent', 'restart', 'v1'))
      .observe(120);
    expect(harness.state.approvalRequests.map(({ expiresAt }) => expiresAt)).toEqual([toTime(150), toTime(131)]);
  });

  it('drops the approval notice that the page repeats', () => {
    expect(createFailingService(APPROVAL_POLICY).transcript).toEqual([
      '1 opened 5xx',
      '1 decision triage confirm restart v1 high_impact',
      '1 paged approval [PAGE confirm]',
    ]);
  });

  it('keeps a notice that the page does not repeat', () => {
    const harness = createFailingService().observe(2, deployRelease('v1', 2)).clearTranscript().observe(15);
    expect(harness.getTranscript('decision', 'paged')).toEqual([
      '15 decision triage allow restart v1 [acted]',
      '15 paged deadline [PAGE failing]',
    ]);
  });
});

describe('updatePaging: silenced alarms', () => {
  it.each([
    ['muted', { ...fireAlarm(0), details: { muted: ['5xx'] } }],
    ['suppressed', fireAlarm(0, { suppressed: true })],
    ['disabled', fireAlarm(0, { actionsEnabled: false })],
  ])('sends a daily notice and no page for a %s alarm', (_, changes) => {
    const harness = createHarness().observe(1, changes).observe(1440.99).observe(1441).observe(1442);
    expect(harness.getTranscript('held', 'paged', 'escalated')).toEqual(['1 held [held]', '1441 held [held]']);
    expect(harness.getEvents('held')[0]).toEqual({ type: 'held', alarms: ['5xx'] });
  });

  it('pages when a mute ends after the deadline', () => {
    const harness = createHarness({ policy: NO_PLAYBOOK_POLICY }).observe(1, {
      ...fireAlarm(0),
      details: { muted: ['5xx'] },
    });
    expect(harness.observe(60, { details: { muted: [] } }).getTranscript('paged')).toEqual([
      '60 paged deadline [PAGE failing]',
    ]);
  });

  it('forgets a mute when the alarm clears', () => {
    const harness = createHarness({ policy: NO_PLAYBOOK_POLICY }).observe(1, {
      ...fireAlarm(0),
      details: { muted: ['5xx'] },
    });
    expect(harness.observe(12, clearAlarm(12)).observe(14, fireAlarm(14)).getTranscript('paged')).toEqual([
      '14 paged deadline [PAGE failing]',
    ]);
  });

  // `isSuppressed` needs a firing alarm, so it is false in INSUFFICIENT_DATA, where the incident stays unhealthy.
  it('sends no page when a disabled alarm goes from ALARM to INSUFFICIENT_DATA', () => {
    const alarms = [createAlarm('INSUFFICIENT_DATA', 60, { actionsEnabled: false })];
    const harness = createHarness()
      .observe(1, fireAlarm(0, { actionsEnabled: false }))
      .observe(60, { alarms });
    expect(harness.getTranscript('paged')).toEqual([]);
  });
});

describe('updatePaging: merging', () => {
  it.each([
    [['a', 'b', 'c'], 9.99, true],
    [['a', 'b', 'c'], 10, false],
    [['a', 'b'], 1, false],
    [['a', 'b', 'shop'], 1, false],
  ])('after pages for %j at minute 0, queues a page at minute %d: %s', (services, minute, isQueued) => {
    const { incident } = createServiceAfterPages(NO_RESTART_POLICY, 0, services).observe(
      minute,
      fireAlarm(minute),
    ).state;
    expect([incident.queuedPage !== null, incident.page === null]).toEqual([isQueued, isQueued]);
  });

  it('queues a page one sweep before its deadline', () => {
    const harness = createServiceAfterPages(NO_PLAYBOOK_POLICY, 10).observe(12.99, fireAlarm(0));
    expect(harness.state.incident.queuedPage).toBeNull();
    expect(harness.observe(13).state.incident.queuedPage).toEqual({
      at: toTime(13),
      reason: 'deadline',
      deadline: toTime(14),
    });
  });

  it('keeps a queued page after storm.window, and updates only its reason', () => {
    const harness = createServiceAfterPages(APPROVAL_POLICY).observe(1, fireAlarm(0));
    expect(harness.transcript).toEqual(['1 opened 5xx', '1 decision triage confirm restart v1 high_impact']);
    expect(harness.observe(31).state.incident.queuedPage).toEqual({
      at: toTime(1),
      reason: 'escalated',
      deadline: toTime(14),
    });
    expect(harness.getTranscript('paged')).toEqual([]);
  });

  it('removes a queued page when the service recovers', () => {
    const harness = createServiceAfterPages(NO_RESTART_POLICY).observe(1, fireAlarm(0)).observe(2, clearAlarm(2));
    expect(harness.state.incident.queuedPage).toBeNull();
  });

  it('records a merged page at the time that the fleet sent it, and then reports the recovery', () => {
    const harness = createServiceAfterPages(NO_RESTART_POLICY)
      .observe(1, fireAlarm(0))
      .runStep(2, reconcileFleetWith())
      .observe(3);
    expect(harness.state.incident).toMatchObject({ page: { at: toTime(2), reason: 'escalated' }, queuedPage: null });
    expect(harness.observe(4, clearAlarm(4)).observe(9).getTranscript('merged_page', 'paged', 'closed')).toEqual([
      '2 merged_page failure shop [PAGE escalated]',
      '3 paged escalated merged',
      '9 closed [healed]',
    ]);
  });

  it('merges the page of an incident in a storm, and sends no notice of its own', () => {
    const harness = createServiceInStorm().runStep(2, reconcileFleetWith()).observe(3);
    expect(harness.state.approvalRequests[0].expiresAt).toBeNull();
    expect(harness.observe(4, clearAlarm(4)).observe(9).getTranscript('merged_page', 'paged', 'closed')).toEqual([
      '2 merged_page storm shop [PAGE storm]',
      '3 paged storm merged',
      '9 closed',
    ]);
  });
});
