import { describe, expect, it } from 'vitest';
import { computeSha256 } from '../../../lib/common/hash.ts';
import { createInitialFleet } from '../../../lib/core/model/fleet.ts';
import { ledgerEventSchema } from '../../../lib/core/model/record.ts';
import { settingsSchema } from '../../../lib/core/model/settings.ts';
import { createInitialState } from '../../../lib/core/model/state.ts';
import {
  applyPolicy,
  applySettings,
  removePolicy,
  setObservationError,
} from '../../../lib/core/reconcile/policy-lifecycle.ts';
import { createHarness, createPolicy, deployRelease, LAMBDA_POLICY, proposeAs, toTime } from './reconcile-harness.ts';
import {
  createCandidate,
  createFailingService,
  getConfirmedReleases,
  NO_PLAYBOOK,
  pauseIndefinitely,
  storeSampleDiagnosis,
} from './release-fixtures.ts';

const changePolicy = (overrides) => (context) => applyPolicy({ ...context, policy: createPolicy(overrides) });
const WEEK_MINUTES = 7 * 1440;

describe('applyPolicy', () => {
  it('records a policy once, with its target and limits', () => {
    const harness = createHarness({ isNew: true }).runStep(0, applyPolicy).runStep(1, changePolicy({}));
    expect(harness.getEvents('policy')).toEqual([{ type: 'policy', policy: harness.policy }]);
    expect(harness.state.policy).toEqual({
      digest: computeSha256(JSON.stringify(harness.policy)),
      target: '{"kind":"ecs","cluster":"main","service":"web"}',
      shadow: false,
      since: toTime(0),
      limits: { restartBudget: 2, budgetWindow: '24h', soak: '10m', verify: '5m' },
    });
  });

  it.each([
    [{ soak: '1m' }, ['v1']],
    [LAMBDA_POLICY, []],
  ])('with %j leaves %j confirmed', (overrides, expected) => {
    expect(getConfirmedReleases(createHarness().runStep(0, changePolicy(overrides)))).toEqual(expected);
  });

  it('refunds only the restarts of shadow mode, when it ends', () => {
    const harness = createFailingService()
      .runStep(2, changePolicy({ soak: '1m' }))
      .runStep(3, changePolicy({ mode: 'shadow' }));
    harness.state.restartTimes.push(toTime(3));
    expect(harness.runStep(4, changePolicy({ mode: 'shadow', soak: '1m' })).state).toMatchObject({
      restartTimes: [toTime(1), toTime(3)],
      policy: { since: toTime(3) },
    });
    expect(harness.runStep(5, changePolicy({})).state).toMatchObject({
      restartTimes: [toTime(1)],
      policy: { since: toTime(5) },
    });
  });

  it.each([
    [WEEK_MINUTES, {}, ['v1']],
    [WEEK_MINUTES + 0.01, {}, []],
    [1, LAMBDA_POLICY, []],
  ])('%d minutes after a removal, with %j, leaves %j confirmed', (minute, overrides, expected) => {
    const harness = createHarness().runStep(0, removePolicy).runStep(minute, changePolicy(overrides));
    expect([getConfirmedReleases(harness), harness.state.removedPolicy]).toEqual([expected, null]);
  });
});

describe('resetTargetState', () => {
  it('closes the action, the approval requests and the incident with records', () => {
    const harness = createFailingService({ restart: 'confirm' })
      .runStep(2, proposeAs('operator', 'restart', 'v1'))
      .clearTranscript();
    expect(harness.runStep(3, changePolicy(LAMBDA_POLICY)).transcript).toEqual([
      '3 outcome restart v1 superseded',
      '3 lapsed incident_closed',
      '3 closed target_replaced [warning]',
      '3 policy',
    ]);
  });

  it('keeps the budget and the pause of a recreated service, and does not reuse an incident id', () => {
    const harness = createFailingService().runStep(2, pauseIndefinitely);
    const { id } = harness.state.incident;
    expect(harness.observe(4, { ...deployRelease('v1', 3), createdAt: toTime(3) }).state).toMatchObject({
      confirmed: [],
      protectedAt: toTime(4),
      restartTimes: [toTime(1)],
      pause: { by: 'ops' },
    });
    expect(harness.state.incident.id).not.toBe(id);
  });
});

describe('removePolicy', () => {
  it('records a removal once, and ends the soak of replaced candidates', () => {
    const harness = createCandidate()
      .observe(6, deployRelease('v3', 6))
      .clearTranscript()
      .runStep(7, removePolicy)
      .runStep(8, removePolicy);
    expect(harness.transcript).toEqual(['7 removed [removed]']);
    expect(harness.state).toMatchObject({ policy: null, removedPolicy: { at: toTime(7) }, replacedCandidates: [] });
  });

  it('pages during a failure, and closes the incident', () => {
    const harness = createFailingService(NO_PLAYBOOK)
      .runStep(1, storeSampleDiagnosis())
      .clearTranscript()
      .runStep(2, removePolicy);
    expect([harness.transcript, harness.state.diagnosis]).toEqual([
      ['2 removed [PAGE removed]', '2 closed policy_removed'],
      null,
    ]);
  });

  it('clears the errors of a service whose policy was never valid', () => {
    const harness = createHarness({ isNew: true }).runStep(0, (context) => setObservationError(context, 'invalid'));
    harness.state.apiError = { since: 0, cause: 'throttled', persistent: false };
    expect(harness.runStep(1, removePolicy).getTranscript('removed')).toEqual(['1 removed [removed]']);
    expect(harness.state).toEqual(createInitialState());
  });
});

describe('setObservationError', () => {
  it('pages daily and for each new cause, and records the recovery', () => {
    const harness = createHarness();
    for (const [minute, cause] of [
      [0, 'a'],
      [1439.99, 'a'],
      [1440, 'a'],
      [1441, 'b'],
      [1442, null],
      [1443, null],
    ])
      harness.runStep(minute, (context) => setObservationError(context, cause));
    expect(harness.transcript).toEqual([
      '0 blind [PAGE failed]',
      '1440 blind [PAGE failed]',
      '1441 blind [PAGE failed]',
      '1442 blind cleared',
    ]);
  });
});

describe('applySettings', () => {
  function recordSettings(...nameLists) {
    const context = { now: 0, fleet: createInitialFleet(), fleetEvents: [] };
    for (const internalNames of nameLists) applySettings(context, settingsSchema.parse({ v: 1, internalNames }));
    return context.fleetEvents.map(({ event }) => event);
  }

  it('records each change, with only the count of internalNames', () => {
    expect(recordSettings([], [], ['acme'])).toEqual(
      [0, 1].map((internalNameCount) => ({
        type: 'settings',
        settings: { v: 1, storm: { services: 3, window: '10m' }, proposers: {} },
        internalNameCount,
      })),
    );
  });

  it('writes a record that parses without a default internalNames', () => {
    const [event] = recordSettings(['acme']);
    expect(ledgerEventSchema.parse(event)).toEqual(event);
  });
});
