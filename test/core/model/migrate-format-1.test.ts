// format-1-items.json holds states that release 0.1.0 wrote, each with its policy and its last observation.

import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { parseFleet, parsePolicy, parseState } from '../../../lib/core/model/deserialize.ts';
import { createInitialFleet } from '../../../lib/core/model/fleet.ts';
import { applyPolicy } from '../../../lib/core/reconcile/policy-lifecycle.ts';
import { clearAlarm, createHarness, deployRelease, fireAlarm, toTime } from '../reconcile/reconcile-harness.ts';
import { approveLatest, getDecisions } from '../reconcile/release-fixtures.ts';

// Paths are relative to the repository root: the mutation runner's bundle has no `import.meta.url`.
const readText = (path) => readFileSync(path, 'utf8');
const ITEMS = JSON.parse(readText('test/core/model/format-1-items.json'));
const PARAMETERS = JSON.parse(readText('test/fixtures/format-1/parameters.json'));
const TABLE_STATES = Object.fromEntries(
  readText('test/fixtures/format-1/table.jsonl')
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line))
    .filter(({ pk }) => pk.S === 'STATE')
    .map(({ sk, state }) => [sk.S, state.S]),
);
const SERVICES = ['billing', 'checkout', 'mail', 'pay', 'search'];

const migrateState = (state) => parseState('shop', JSON.stringify(state));

function loadHarness(name) {
  const { policy, state, fleet, seq, target, alarms } = ITEMS[name];
  return Object.assign(createHarness({ isNew: true }), {
    policy: parsePolicy('shop', JSON.stringify(policy)),
    state: migrateState(state),
    fleet: parseFleet(JSON.stringify(fleet)),
    seq,
    target: { ...target, rolloutPhase: target.rolloutState, blockedActions: {} },
    alarms: alarms.map((alarm) => ({ ...alarm, onset: alarm.since })),
  });
}

describe('stateMigration', () => {
  it.each([
    ...SERVICES.map((name) => [name, JSON.parse(TABLE_STATES[name])]),
    // The migration revokes the reverted release of `confirmedRevert`.
    ...Object.entries(ITEMS).flatMap(([name, { state }]) => (name === 'confirmedRevert' ? [] : [[name, state]])),
  ])('keeps the values of %s', (_, oldState) => {
    const state = migrateState(oldState);
    const { live, incident } = oldState;
    expect(state).toMatchObject({
      v: 2,
      policy: oldState.policy,
      protectedAt: oldState.protectedAt,
      createdAt: oldState.createdAt,
      observedAt: oldState.observedAt,
      observationError: oldState.blind,
      alarms: oldState.alarms.map((alarm) => ({ ...alarm, onset: alarm.since })),
      attempt: oldState.attempt,
      diagnosis: oldState.diagnosis,
      pause: oldState.pause,
      restartTimes: oldState.restarts,
      rolledBackReleases: oldState.rolledBack,
      lastPagedAt: oldState.escalatedAt,
      approvalRequests: oldState.confirmations,
      confirmed: oldState.confirmed.map(({ standing, lifted: _lifted, ...unchanged }) => ({
        ...unchanged,
        availability: standing,
        suspect: false,
      })),
      live: {
        release: live.release,
        deployment: live.deployment,
        earliestDeployedAt: live.arrivedAt,
        rolledBackFrom: live.undid,
        noTraffic: live.idle ?? false,
        previousDeploymentId: live.replaced,
        firstObservedAt: live.seenAt,
        startedByGate: live.ours,
        scaledToZero: live.dormant,
        warmingUp: live.waking,
        blockedActions: live.obstacle ? { restart: live.obstacle, rollback: live.obstacle } : {},
        serving: live.upSince !== null,
      },
      incident: incident && {
        id: incident.id,
        since: incident.since,
        lastFailureAt: incident.troubleAt,
        restartCount: incident.restarts,
        failedActionCount: incident.lost,
        escalationCause: incident.escalation?.cause ?? null,
        closedApprovalKeys: incident.asked,
        notified: incident.told,
        storm: incident.storm,
      },
    });
    expect(migrateState(state)).toEqual(state);
  });

  it.each(SERVICES)('keeps the rollback target of %s under its format 1 policy', (service) => {
    const state = parseState(service, TABLE_STATES[service]);
    const harness = Object.assign(createHarness({ service, isNew: true }), {
      state,
      policy: parsePolicy(service, PARAMETERS[`/healgate/services/${service}`]),
    });
    const before = structuredClone(state);
    expect(before.confirmed).not.toEqual([]);
    expect(harness.runStep(200, applyPolicy).state).toEqual({
      ...before,
      policy: { ...before.policy, digest: expect.any(String) },
    });
  });

  it('migrates a state without a live release', () => {
    expect(migrateState({ ...ITEMS.hold.state, live: null, confirmed: [], hold: null })).toMatchObject({
      live: null,
      releaseHistory: [],
      rollbackHolds: [],
      backoffUntil: 0,
      lastIncidentIdTime: 0,
    });
  });

  it.each([
    ['hold', { failedTaskIds: ['a'], crashedAt: 7 }],
    ['liftedHold', { failedTaskIds: [], crashedAt: null }],
  ])("keeps only a candidate's exits (%s)", (name, expected) => {
    const { state } = ITEMS[name];
    expect(migrateState({ ...state, live: { ...state.live, exits: ['a'], crashedAt: 7 } }).live).toMatchObject(
      expected,
    );
  });

  it.each([
    ['hold', toTime(0), toTime(1)],
    ['liftedHold', toTime(0), toTime(11)],
  ])('builds the release history of %s', (name, earliestDeployedAt, arrivedAt) => {
    expect(loadHarness(name).state.releaseHistory).toEqual([
      { release: 'v1', earliestDeployedAt: toTime(-30), arrivedAt: toTime(-30) },
      { release: 'v2', earliestDeployedAt, arrivedAt },
    ]);
  });

  it.each([
    [
      'openIncident',
      {},
      {
        onsetRelease: 'v1',
        unhealthySince: toTime(0),
        actionCount: 0,
        rolledBack: false,
        resumedAt: null,
        heldNoticeAt: null,
        page: null,
      },
    ],
    [
      'openIncident',
      { resumed: true, blockedBy: 'suppressed', restarts: 2 },
      { resumedAt: toTime(1), heldNoticeAt: toTime(1), actionCount: 2 },
    ],
    ['openIncident', { since: toTime(-5) }, { unhealthySince: toTime(0) }],
    ['escalatedIncident', {}, { page: { at: toTime(1), reason: 'escalated', alarms: ['5xx'] } }],
    ['pendingApproval', {}, { page: { at: toTime(3), reason: 'approval' } }],
    ['storm', {}, { page: null }],
    ['actionInFlight', {}, { actionCount: 1 }],
  ])('migrates the incident of %s with %j', (name, overrides, expected) => {
    const { state } = ITEMS[name];
    expect(migrateState({ ...state, incident: { ...state.incident, ...overrides } }).incident).toMatchObject(expected);
  });

  it.each([
    [1.99, false],
    [2, true],
  ])('for a rollback at minute %d and an incident from minute 2 sets rolledBack: %s', (minute, expected) => {
    const { state } = ITEMS.actionInFlight;
    expect(
      migrateState({ ...state, live: { ...state.live, undid: 'v3', arrivedAt: toTime(minute) } }).incident.rolledBack,
    ).toBe(expected);
  });
});

describe('fleetMigration', () => {
  it('keeps the settings, the pause and the recent actions', () => {
    const { settings, pause, recent } = JSON.parse(TABLE_STATES._fleet);
    expect(parseFleet(TABLE_STATES._fleet)).toEqual({
      ...createInitialFleet(),
      settings,
      pause,
      recentActions: recent,
    });
  });

  it('keeps a storm', () => {
    expect(loadHarness('storm').fleet.storms).toEqual([
      {
        action: 'restart',
        since: toTime(1),
        lastAdmittedAt: toTime(1),
        wave: [],
        nextWaveSize: 0,
        releasesFrom: 0,
        paged: true,
      },
    ]);
  });
});

describe('reconciliation after the migration', () => {
  it('pages for an open incident within 15 minutes of its alarm', () => {
    expect(loadHarness('openIncident').observeEachMinute(2, 15).transcript).toEqual([
      '2 policy',
      '14 paged deadline [PAGE failing]',
    ]);
  });

  it('does not page for an escalated incident until its reminder', () => {
    const harness = loadHarness('escalatedIncident');
    expect(harness.state.backoffUntil).toBe(toTime(1441));
    expect(harness.observe(1440.99).observe(1441).getTranscript('paged', 'decision')).toEqual([
      '1441 paged reminder [PAGE escalated]',
    ]);
  });

  it('runs a pending action on its approval, without another page', () => {
    expect(loadHarness('pendingApproval').observe(20).runStep(21, approveLatest).transcript).toEqual([
      '20 policy',
      '21 decision triage allow rollback v1 high_impact [acted]',
    ]);
  });

  it('expires a pending request 30 minutes after it was made', () => {
    expect(loadHarness('pendingApproval').observe(32.99).observe(33).getTranscript('lapsed')).toEqual([
      '33 lapsed expired',
    ]);
  });

  it('keeps holding the action of a storm', () => {
    const harness = loadHarness('storm').observe(2).observe(60);
    expect([harness.actionRequests, harness.state.approvalRequests]).toMatchObject([[], [{ expiresAt: null }]]);
    expect(harness.runStep(61, approveLatest).actionRequests).toHaveLength(1);
  });

  it('verifies an action in flight, and does not repeat it', () => {
    const harness = loadHarness('actionInFlight')
      .observe(3.5)
      .observe(4, { ...deployRelease('v1', 4), ...clearAlarm(4) })
      .observe(9);
    expect(harness.getTranscript('decision', 'reverted', 'outcome', 'closed')).toEqual([
      '4 outcome rollback v1 started',
      '9 outcome rollback v1 verified',
      '9 closed [healed]',
    ]);
  });

  it('keeps a hold', () => {
    expect(getDecisions(loadHarness('hold').observe(3, fireAlarm(2)))).toEqual([
      'triage confirm rollback v1 rollback_held',
    ]);
  });

  it('keeps a lifted hold as a boundary before the release that lifted it', () => {
    const harness = loadHarness('liftedHold');
    expect(harness.state.rollbackHolds).toEqual([{ by: 'ci', reason: 'migration', releases: ['v1'] }]);
    expect(getDecisions(harness.observe(20, deployRelease('v3', 20)).observe(22, fireAlarm(22)))).toEqual([
      'triage allow rollback v2',
    ]);
  });

  it('keeps the lifted hold of a release that the migration drops as reverted', () => {
    const { state } = ITEMS.liftedHold;
    const [holding, held] = state.confirmed;
    const confirmed = [
      { ...held, release: 'web:2' },
      { ...holding, release: 'web:3' },
      { ...held, release: 'web:1' },
    ];
    expect(migrateState({ ...state, confirmed })).toMatchObject({
      confirmed: [{ release: 'web:2' }, { release: 'web:1' }],
      rollbackHolds: [{ by: 'ci', releases: expect.arrayContaining(['web:1']) }],
    });
  });

  it('revokes the release that an operator reverted', () => {
    const harness = loadHarness('revert').observe(22).observe(30, fireAlarm(30));
    expect([harness.getTranscript('reverted'), getDecisions(harness)]).toEqual([
      ['22 reverted v2 v1 revoked=v2 [reverted]'],
      ['triage allow restart v1'],
    ]);
  });

  it('treats a redeployment of a reverted release as a candidate, if the revert had soaked', () => {
    const harness = loadHarness('confirmedRevert').observe(40, deployRelease('web:2', 40)).observe(42, fireAlarm(42));
    expect(getDecisions(harness)).toEqual(['triage allow rollback web:1']);
  });

  it('marks a release as suspect that was replaced during the open incident', () => {
    expect(loadHarness('hotfix').observe(4).state.confirmed[0].suspect).toBe(true);
  });
});

describe('stateMigration of derived fields', () => {
  const oldState = ITEMS.openIncident.state;
  const { since } = oldState.incident;
  const migrateWith = (overrides, liveOverrides = {}) =>
    migrateState({ ...oldState, live: { ...oldState.live, ...liveOverrides }, ...overrides });

  it('converts an incident without a live release', () => {
    expect(migrateWith({ live: null })).toMatchObject({
      live: null,
      releaseHistory: [{ release: 'v1', earliestDeployedAt: oldState.confirmed[0].at }],
      incident: { onsetRelease: null, rolledBack: false },
    });
  });

  it('keeps the exits of a live release if none is confirmed', () => {
    expect(migrateWith({ confirmed: [] }, { exits: ['task'] }).live.failedTaskIds).toEqual(['task']);
  });

  it('sets noTraffic to false if idle is absent', () => {
    expect(migrateWith({}, { idle: undefined }).live.noTraffic).toBe(false);
  });

  it('sets serving to false if upSince is null', () => {
    expect(migrateWith({}, { upSince: null }).live.serving).toBe(false);
  });

  it('blocks both actions for an obstacle', () => {
    expect(migrateWith({}, { obstacle: 'weighted' }).live.blockedActions).toEqual({
      restart: 'weighted',
      rollback: 'weighted',
    });
  });

  it('applies live.arrivedAt to the history entry of the live release only', () => {
    const [entry] = migrateWith({}, { release: 'v2' }).releaseHistory;
    expect(entry).toMatchObject({ release: 'v1', earliestDeployedAt: oldState.confirmed[0].at });
  });

  it.each([
    ['after the live release arrived', since - 1, {}, 'v2'],
    ['as the first candidate arrived', since, { candidatesSince: since }, 'v1'],
    ['between two candidates', since + 1, { candidatesSince: since - 1 }, null],
    ['before the live release, without candidatesSince', since + 1, { candidatesSince: null }, null],
    ['before any confirmation', since + 1, { candidatesSince: since + 1, confirmed: [] }, null],
  ])('derives onsetRelease of a failure that began %s', (_, arrivedAt, overrides, expected) => {
    expect(migrateWith(overrides, { release: 'v2', arrivedAt }).incident.onsetRelease).toBe(expected);
  });

  it('ignores an OK alarm for unhealthySince', () => {
    const [alarm] = oldState.alarms;
    const alarms = [alarm, { ...alarm, name: 'latency', value: 'OK', since: since + 1000 }];
    expect(migrateWith({ alarms }).incident.unhealthySince).toBe(since);
  });
});
