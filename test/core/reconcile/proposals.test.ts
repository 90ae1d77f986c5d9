import { describe, expect, it } from 'vitest';
import { ADVISOR, TRIAGE } from '../../../lib/core/model/proposer.ts';
import {
  applyDecision,
  evaluateProposal,
  evaluateUnscopedProposal,
  isTransientDenial,
  revokeConfirmation,
} from '../../../lib/core/reconcile/proposals.ts';
import { createHarness, deployRelease, fireAlarm, proposeAs, toTime } from './reconcile-harness.ts';
import {
  createCandidate,
  createConfirmedSuccessor,
  createFailingCandidate,
  createFailingService,
  createLogSource,
  NO_PLAYBOOK,
  pauseIndefinitely,
  storeSampleDiagnosis,
  withAvailability,
} from './release-fixtures.ts';

const createInput = (proposer, action, target) => ({
  proposer,
  request: { action, target },
  source: null,
  note: null,
  approval: null,
});

describe('evaluateProposal', () => {
  it('records the facts and the rules version', () => {
    expect(createFailingCandidate().getEvents('decision')).toEqual([
      {
        type: 'decision',
        id: 'shop.6',
        decision: 'allow',
        rule: null,
        reasons: [],
        action: 'rollback',
        target: 'v1',
        proposer: TRIAGE,
        source: 'triage',
        note: null,
        approval: null,
        shadow: false,
        rulesVersion: 2,
        facts: {
          live: 'v2',
          confirmed: 'v1',
          previous: null,
          standing: 'available',
          lastLiveAt: toTime(0),
          suspect: false,
          obstacle: null,
          firing: ['5xx'],
          trouble: true,
          suppressed: false,
          predates: false,
          paused: false,
          escalated: false,
          rollbackHeld: false,
          othersRollout: false,
          action: 'none',
          restarts: [],
          storm: { services: 3, window: '10m', latched: false, recent: [] },
        },
      },
    ]);
  });

  it('does not change the state', () => {
    const { context } = createFailingService(NO_PLAYBOOK);
    const before = structuredClone(context);
    evaluateProposal(context, createInput(TRIAGE, 'restart', 'v1'));
    expect(context).toEqual(before);
  });

  it('denies a proposal for an unknown or unobserved service', () => {
    expect(evaluateUnscopedProposal(createInput(TRIAGE, 'restart', 'v1'), 0)).toMatchObject({
      decision: 'deny',
      rule: 'scope',
      reasons: [],
      shadow: false,
      facts: null,
    });
    expect(createHarness({ isNew: true }).runStep(0, proposeAs('triage', 'restart', 'v1')).transcript).toEqual([
      '0 decision triage deny restart v1 scope',
    ]);
  });

  it.each([
    [
      'an action in flight',
      () => createFailingService(),
      'restart',
      { action: 'in_flight', restarts: [toTime(1)], storm: { recent: [toTime(1)] } },
    ],
    ['another kind of action', () => createFailingService(), 'rollback', { storm: { recent: [] } }],
    ['an unlisted action', () => createFailingService(), 'shell', { storm: { recent: [], latched: false } }],
    ['a shadow action', () => createFailingService({ mode: 'shadow' }), 'restart', { action: 'verifying' }],
    ['an escalation', () => createFailingService({ restart: 'never' }), 'restart', { escalated: true }],
    [
      "another party's rollout",
      () => createCandidate({}, { rolloutPhase: 'IN_PROGRESS' }),
      'restart',
      { othersRollout: true },
    ],
    ['a failed rollout', () => createCandidate({}, { rolloutPhase: 'FAILED' }), 'restart', { othersRollout: false }],
    [
      "the gate's rollout",
      () => createFailingService().observe(2, deployRelease('v1', 2, 'IN_PROGRESS')),
      'restart',
      { othersRollout: false, action: 'verifying' },
    ],
    [
      'no confirmed release',
      () => createHarness({ isNew: true }).observe(0),
      'restart',
      { confirmed: null, standing: 'available', lastLiveAt: null, suspect: false, rollbackHeld: false },
    ],
    [
      'a request for the previous release',
      () => createConfirmedSuccessor().observe(11, withAvailability('v1', 'inactive')),
      'rollback',
      { previous: { release: 'v1', liveAgeMs: 660_000 }, standing: 'inactive', lastLiveAt: toTime(0) },
    ],
  ])('builds the facts of %s', (_, createService, action, expected) => {
    expect(evaluateProposal(createService().context, createInput(TRIAGE, action, 'v1')).facts).toMatchObject(expected);
  });
});

describe('isTransientDenial', () => {
  it.each([
    ['busy', null, true],
    ['unsupported', { obstacle: 'weighted' }, true],
    ['unsupported', { obstacle: 'controller' }, false],
    ['unsupported', null, false],
    ['role', { obstacle: 'weighted' }, false],
    [null, null, false],
  ])('of %s with %j is %s', (rule, facts, expected) => {
    expect(isTransientDenial({ rule, facts })).toBe(expected);
  });
});

describe('applyDecision', () => {
  it('creates an action request that is bound to the live deployment', () => {
    const { actionRequests, state } = createFailingCandidate();
    expect(actionRequests).toEqual([
      {
        v: 1,
        id: 'shop.6',
        service: 'shop',
        action: 'rollback',
        release: 'v1',
        target: { kind: 'ecs', cluster: 'main', service: 'web' },
        role: 'executor',
        replaces: 'd0',
        expiresAt: toTime(5),
      },
    ]);
    expect(state).toMatchObject({
      attempt: { id: 'shop.6', at: toTime(3), stage: 'in_flight' },
      restartTimes: [],
      lastActions: { rollback: { id: 'shop.6', result: 'started' } },
      incident: { actionCount: 1, restartCount: 0 },
    });
  });

  it('spends the budget but creates no action request in shadow mode', () => {
    expect(createFailingService({ mode: 'shadow' })).toMatchObject({
      actionRequests: [],
      fleet: { recentActions: [] },
      state: { attempt: { stage: 'shadow' }, restartTimes: [toTime(1)], incident: { restartCount: 1 } },
    });
  });

  it.each([
    ['operator', ['superseded']],
    ['agent', []],
  ])('supersedes a verifying action only for an allowed proposal (%s)', (role, expected) => {
    expect(
      createFailingService()
        .observe(2, deployRelease('v1', 2))
        .clearTranscript()
        .runStep(3, proposeAs(role, 'restart', 'v1'))
        .getEvents('outcome')
        .map(({ result }) => result),
    ).toEqual(expected);
  });

  it("sends no notice for an agent's denied proposal", () => {
    const harness = createHarness()
      .runStep(0, pauseIndefinitely)
      .runStep(1, proposeAs('agent', 'restart', 'v1'));
    expect([harness.getTranscript('decision'), harness.result.pendingApprovalId]).toEqual([
      ['1 decision agent deny restart v1 paused'],
      null,
    ]);
  });

  it('binds a request to an incident that is not stored yet', () => {
    const evaluation = evaluateProposal(
      createFailingService(NO_PLAYBOOK).context,
      createInput(ADVISOR, 'restart', 'v1'),
    );
    expect(createHarness().runStep(1, (context) => applyDecision(context, evaluation, 'shop-1'))).toMatchObject({
      result: { pendingApprovalId: 'shop.4' },
      pendingEvents: [{ incident: 'shop-1' }],
      state: { approvalRequests: [{ incident: 'shop-1', release: 'v1' }] },
    });
  });

  it.each([
    ['advisor', [createLogSource('/shop')]],
    ['agent', []],
  ])("attaches the diagnosis sources only to the advisor's request (%s)", (role, expected) => {
    expect(
      createFailingService({ ...NO_PLAYBOOK, logGroups: ['/shop'] })
        .runStep(2, storeSampleDiagnosis())
        .runStep(2, proposeAs(role, 'restart', 'v1')).state.approvalRequests[0].sources,
    ).toEqual(expected);
  });
});

describe('revokeConfirmation', () => {
  it('revokes a release while none is live', () => {
    const harness = createHarness();
    harness.state.live = null;
    harness.runStep(0, (context) => revokeConfirmation(context, 'v1', 'ops'));
    expect(harness.state.confirmed).toEqual([]);
    expect(harness.getEvents('operator')).toEqual([{ type: 'operator', operation: 'revoke', by: 'ops', detail: 'v1' }]);
  });
});

describe('restartTimes', () => {
  it('keeps the latest 50 restarts', () => {
    const harness = createHarness();
    const restartTimes = Array.from({ length: 50 }, (_, index) => toTime(index - 10_000));
    harness.state.restartTimes = [...restartTimes];
    harness.observe(1, fireAlarm(0));
    expect(harness.state.restartTimes).toEqual([...restartTimes.slice(1), toTime(1)]);
  });
});
