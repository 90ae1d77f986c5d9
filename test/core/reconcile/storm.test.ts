import { describe, expect, it } from 'vitest';
import { createInitialState } from '../../../lib/core/model/state.ts';
import { pauseFleet, resumeFleet } from '../../../lib/core/reconcile/operator-commands.ts';
import { isInStorm, startStorm } from '../../../lib/core/reconcile/storm.ts';
import {
  APPROVAL_POLICY,
  approveLatest,
  countOtherActions,
  createFailingService,
  createFleet,
  createPause,
  createServiceInStorm,
  DAY_MINUTES,
  NO_PLAYBOOK_POLICY,
  NO_RESTART_POLICY,
  reconcileFleetWith,
} from './incident-fixtures.ts';
import { clearAlarm, createHarness, deployRelease, fireAlarm, proposeAs, toTime } from './reconcile-harness.ts';

const HELD_RESTART = 'decision triage confirm restart v1 storm';
const getDecision = (harness) => harness.getEvents('decision').at(-1).decision;
const createStormStep = (action) => (context) => startStorm(context, action);

describe('countAction', () => {
  const getActions = ({ fleet }) => fleet.recentActions.map(({ service, action }) => `${service} ${action}`);

  it("keeps each service's latest action of each kind for a day", () => {
    const harness = createHarness()
      .runStep(0, countOtherActions('restart', ['a']))
      .runStep(0.01, countOtherActions('rollback', ['b']))
      .runStep(2, countOtherActions('restart', ['b', 'c']))
      .runStep(DAY_MINUTES, countOtherActions('restart', ['b']));
    expect(getActions(harness)).toEqual(['b rollback', 'c restart', 'b restart']);
  });

  it('keeps 100 services for each kind', () => {
    const names = Array.from({ length: 101 }, (_, index) => `s${index}`);
    const harness = createHarness()
      .runStep(0, countOtherActions('rollback', ['a']))
      .runStep(1, countOtherActions('restart', names));
    expect(getActions(harness)).toEqual(['a rollback', ...names.slice(1).map((name) => `${name} restart`)]);
  });

  it.each([
    ['an allowed action', {}, ['shop restart']],
    ['an approval request', APPROVAL_POLICY, []],
    ['a shadow action', { mode: 'shadow' }, []],
    ['an escalation', NO_RESTART_POLICY, []],
  ])('handles %s', (_, policy, expected) => {
    expect(getActions(createFailingService(policy))).toEqual(expected);
  });

  it('counts an action that is approved during a storm', () => {
    const harness = createServiceInStorm().runStep(2, approveLatest);
    expect([getActions(harness).at(-1), harness.state.incident.storm]).toEqual(['shop restart', null]);
  });
});

describe('startStorm', () => {
  it.each([
    ['restart', 9.99, 'confirm'],
    ['restart', 10, 'allow'],
    ['rollback', 1, 'allow'],
  ])('after three of %s at minute 0, a restart at minute %d gets %s', (action, minute, expected) => {
    expect(getDecision(createHarness().runStep(0, countOtherActions(action)).observe(minute, fireAlarm(minute)))).toBe(
      expected,
    );
  });

  it('takes the actions of its kind within storm.window as the first wave', () => {
    const harness = createHarness()
      .runStep(0, countOtherActions('restart', ['old']))
      .runStep(0.01, countOtherActions('restart'))
      .runStep(1, countOtherActions('rollback', ['other']))
      .observe(10, fireAlarm(10));
    const wave = ['a', 'b', 'c'].map((service) => ({ service, at: toTime(0.01), previousActionId: null }));
    expect(harness.transcript).toEqual(['10 opened 5xx', `10 ${HELD_RESTART}`, '10 storm restart began']);
    expect(harness.fleet.storms).toEqual([
      {
        action: 'restart',
        since: toTime(10),
        lastAdmittedAt: toTime(10),
        wave,
        nextWaveSize: 1,
        releasesFrom: 0,
        paged: false,
      },
    ]);
  });

  it('makes an existing storm admit again without a second record', () => {
    const harness = createHarness().runStep(0, createStormStep('restart')).clearTranscript();
    Object.assign(harness.fleet.storms[0], { paged: true, nextWaveSize: 6 });
    harness.runStep(30, countOtherActions('restart')).observe(31, fireAlarm(31));
    expect(harness.getEvents('storm')).toEqual([]);
    expect(harness.fleet.storms).toMatchObject([
      { since: toTime(0), lastAdmittedAt: toTime(31), paged: true, nextWaveSize: 1, releasesFrom: toTime(10) },
    ]);
  });

  it('is not called for a tainted request, which expires as usual', () => {
    const harness = createServiceInStorm(NO_PLAYBOOK_POLICY).runStep(2, proposeAs('agent', 'restart', 'v1'));
    expect(harness.observe(32).getTranscript('decision', 'storm', 'lapsed')).toEqual([
      '2 decision agent confirm restart v1 tainted+storm',
      '32 lapsed expired',
    ]);
  });
});

describe('isInStorm', () => {
  it.each([
    ['restart', 9.99, 'confirm'],
    ['restart', 10, 'allow'],
    ['rollback', 1, 'allow'],
  ])('in a storm of %s since minute 0, a restart for a failure at minute %d gets %s', (action, minute, expected) => {
    const harness = createHarness().runStep(0, createStormStep(action)).observe(minute, fireAlarm(minute));
    expect([getDecision(harness), harness.fleet.storms[0].lastAdmittedAt]).toEqual([expected, toTime(0)]);
  });

  it('holds a further action of a failure that was open when the storm began', () => {
    const harness = createFailingService()
      .observe(2, deployRelease('v1', 2))
      .runStep(3, createStormStep('restart'))
      .clearTranscript()
      .observe(30);
    expect(getDecision(harness)).toBe('confirm');
  });

  it('stays true for an incident that the storm holds', () => {
    const harness = createServiceInStorm();
    harness.fleet.storms[0].lastAdmittedAt = toTime(-20);
    expect(harness.runStep(2, (context) => isInStorm(context, 'restart')).result).toBe(true);
  });

  it.each([
    [9.99, true],
    [10, false],
  ])('without an incident at minute %d is %s', (minute, expected) => {
    expect(
      createHarness()
        .runStep(0, createStormStep('restart'))
        .runStep(minute, (context) => isInStorm(context, 'restart')).result,
    ).toBe(expected);
  });
});

describe('updateStorms: admitting and ending', () => {
  it('extends admission from the latest failure that it holds', () => {
    const { services, sweepFleet } = createFleet(['first', 'second', 'third', 'late']);
    services.first.runStep(0, countOtherActions('restart')).observe(1, fireAlarm(1));
    for (const [name, minute] of [
      ['second', 10],
      ['third', 19.99],
      ['late', 29.99],
    ]) {
      services[name].observe(minute, fireAlarm(minute));
      sweepFleet(minute);
    }
    expect(Object.values(services).map(getDecision)).toEqual(['confirm', 'confirm', 'confirm', 'allow']);
  });

  it.each([
    ['10m', 10],
    ['30s', 1],
  ])('with storm.window %s and no held incident, ends at minute %d', (window, minute) => {
    const harness = createHarness({ storm: { window } }).runStep(0, createStormStep('restart')).clearTranscript();
    harness.runStep(minute - 0.01, reconcileFleetWith()).runStep(minute, reconcileFleetWith());
    expect([harness.transcript, harness.fleet.storms]).toEqual([[`${minute} storm restart ended`], []]);
  });

  it('pages once and daily while it holds an incident, and sends a notice at its end', () => {
    const harness = createServiceInStorm().clearTranscript();
    harness.fleet.storms[0].nextWaveSize = 0;
    for (const minute of [2, 3, 100, 1440, 1441, 1442, 1443])
      harness.observe(minute).runStep(minute, reconcileFleetWith());
    harness.observe(1444, clearAlarm(1444)).observe(1449).runStep(1449, reconcileFleetWith());
    expect(harness.getTranscript('merged_page', 'storm')).toEqual([
      '2 merged_page storm shop [PAGE storm]',
      '1442 merged_page storm shop [PAGE storm]',
      '1449 storm restart ended [healed]',
    ]);
  });

  it('ends independently of the storm of the other action', () => {
    const harness = createServiceInStorm().runStep(1, createStormStep('rollback')).runStep(11, reconcileFleetWith());
    expect(harness.fleet.storms.map(({ action }) => action)).toEqual(['restart']);
  });

  // `escalateIncident` clears `incident.storm`, so nothing ends the request, which has no `expiresAt`.
  it('runs a held action after a fleet pause of over 29 minutes is resumed', () => {
    const harness = createServiceInStorm()
      .runStep(2, (context) => pauseFleet(context, createPause()))
      .observe(29)
      .runStep(40, (context) => resumeFleet(context, 'ops'))
      .observe(41);
    expect(harness.actionRequests).toHaveLength(1);
  });
});

describe('updateStorms: waves', () => {
  const createStateWithResult = (result) => ({
    ...createInitialState(),
    lastActions: { restart: { id: 'a.1', result }, rollback: null },
  });

  it.each([
    [['verified', 'verified', 'verified'], 2, 6, ['shop']],
    [['verified', 'verified', 'started'], 20, 1, ['a', 'b', 'c']],
    [['verified', 'verified', 'ineffective'], 2, 0, []],
    [['verified', 'started', 'ineffective'], 2, 0, []],
    [['verified', 'verified', 'superseded'], 2, 4, ['shop']],
    [['superseded', 'superseded', 'superseded'], 2, 1, ['shop']],
    [['verified', 'verified', 'refused'], 4.99, 1, ['a', 'b', 'c']],
    [['verified', 'verified', 'lost'], 4.99, 1, ['a', 'b', 'c']],
    [['verified', 'verified', 'lost'], 5, 4, ['shop']],
  ])('for results %j at minute %d, sets nextWaveSize %d and wave %j', (results, minute, nextWaveSize, wave) => {
    const [a, b, c] = results.map(createStateWithResult);
    const [storm] = createServiceInStorm().runStep(minute, reconcileFleetWith({ a, b, c })).fleet.storms;
    expect([storm.nextWaveSize, storm.wave.map(({ service }) => service)]).toEqual([nextWaveSize, wave]);
  });

  it('waits 5 minutes for a state that is unparsable or absent', () => {
    const step = reconcileFleetWith({ a: createStateWithResult('verified'), b: new Error('InvalidState') });
    const harness = createServiceInStorm();
    expect([4.99, 5].map((minute) => harness.runStep(minute, step).fleet.storms[0].nextWaveSize)).toEqual([1, 2]);
  });

  it('does not release an action that has another reason for approval', () => {
    const harness = createServiceInStorm(APPROVAL_POLICY).runStep(
      5,
      reconcileFleetWith({ a: createStateWithResult('verified') }),
    );
    expect(harness.fleet.storms).toMatchObject([{ nextWaveSize: 2, wave: [] }]);
  });

  it('does not release an incident for a request that expires', () => {
    const harness = createServiceInStorm();
    harness.state.approvalRequests[0].expiresAt = toTime(31);
    expect(
      harness.runStep(5, reconcileFleetWith({ a: createStateWithResult('verified') })).fleet.storms[0].wave,
    ).toEqual([]);
  });

  it('releases an incident that also has a tainted request', () => {
    const harness = createServiceInStorm()
      .runStep(2, proposeAs('agent', 'restart', 'v1'))
      .runStep(5, reconcileFleetWith({ a: createStateWithResult('verified') }));
    expect(harness.fleet.storms[0].wave).toEqual([{ service: 'shop', at: toTime(5), previousActionId: null }]);
  });

  it("ignores the result of a member's action from before its release", () => {
    const harness = createFailingService()
      .observe(2, deployRelease('v1', 2))
      .runStep(3, createStormStep('restart'))
      .observe(7);
    Object.assign(harness.fleet.storms[0], { wave: [], nextWaveSize: 2 });
    harness.runStep(8, reconcileFleetWith()).runStep(9, reconcileFleetWith());
    expect(harness.fleet.storms[0].wave).toEqual([
      { service: 'shop', at: toTime(8), previousActionId: harness.actionRequests[0].id },
    ]);
    expect(harness.observe(9).actionRequests).toHaveLength(2);
  });

  /** `first` is restarted and cured. The storm holds the others, which failed in the reverse order of their names. */
  function releaseFirstWave() {
    const heldNames = ['s1', 's2', 's3', 's4', 's5', 's6', 's7'];
    const fleet = createFleet(['first', ...heldNames], { storm: { services: 1 } });
    const { services, observeServices, sweepFleet } = fleet;
    services.first
      .observe(0, fireAlarm(0))
      .observe(1, { ...deployRelease('v1', 1), ...clearAlarm(1) })
      .observe(6);
    for (const [index, name] of heldNames.toReversed().entries()) services[name].observe(1 + index / 2, fireAlarm(1));
    const runSweep = (minute) => {
      sweepFleet(minute);
      observeServices(heldNames, minute);
      return heldNames.filter((name) => services[name].actionRequests.length > 0);
    };
    return { ...fleet, runSweep, restartedNames: runSweep(6) };
  }

  it('releases twice as many as were cured, oldest first, and does not count them', () => {
    const { fleet, services, observeServices, runSweep, restartedNames } = releaseFirstWave();
    expect(restartedNames).toEqual(['s6', 's7']);
    expect(services.s7.getTranscript('lapsed', 'decision')).toEqual([
      `1 ${HELD_RESTART}`,
      '6 lapsed storm_released',
      '6 decision triage allow restart v1 [acted]',
    ]);
    observeServices(['s6', 's7'], 7, { ...deployRelease('v1', 7), ...clearAlarm(7) });
    expect(runSweep(12)).toEqual(['s6', 's7']);
    expect(runSweep(13)).toEqual(['s2', 's3', 's4', 's5', 's6', 's7']);
    expect(fleet.recentActions.map(({ service }) => service)).toEqual(['first']);
  });

  it('stops releasing after one ineffective action, and holds and pages its second restart', () => {
    const { services, runSweep } = releaseFirstWave();
    services.s6.observe(7, { ...deployRelease('v1', 7), ...clearAlarm(7) });
    services.s7.observe(7, deployRelease('v1', 7));
    expect([12, 13, 30].map(runSweep).at(-1)).toEqual(['s6', 's7']);
    expect(services.s7.getTranscript('decision').at(-1)).toBe(`12 ${HELD_RESTART}`);
    expect(services.s7.getTranscript('paged')).toEqual(['30 paged storm merged']);
  });

  it('keeps nextWaveSize when no member of a wave started an action', () => {
    const { fleet, sweepFleet } = releaseFirstWave();
    fleet.storms[0].wave = [{ service: 'absent', at: toTime(6), previousActionId: null }];
    sweepFleet(11);
    expect(fleet.storms[0].wave.map(({ service }) => service)).toEqual(['s5', 's4']);
  });
});
