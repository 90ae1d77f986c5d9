import { describe, expect, it } from 'vitest';
import { hasPendingApproval, requestApproval } from '../../../lib/core/reconcile/approval-requests.ts';
import { approveRequest, holdRollbacks, revokeRelease } from '../../../lib/core/reconcile/operator-commands.ts';
import {
  APPROVAL_POLICY,
  createCandidate,
  createFailingCandidate,
  createFailingService,
  createRecentRelease,
  createServiceInStorm,
  NO_PLAYBOOK_POLICY,
  NO_RESTART_POLICY,
  rejectLatest,
} from './incident-fixtures.ts';
import { clearAlarm, createPolicy, deployRelease, fireAlarm, proposeAs, toTime } from './reconcile-harness.ts';

const restartAsAgent = proposeAs('agent', 'restart', 'v1');
const getEndings = (harness) => harness.getTranscript('lapsed', 'escalated');

describe('requestApproval', () => {
  it('binds the request to the release and the incident, and spends no budget', () => {
    const { state, actionRequests } = createFailingService(APPROVAL_POLICY).observe(2);
    expect(state.approvalRequests).toEqual([
      {
        id: 'shop.5',
        at: toTime(1),
        expiresAt: toTime(31),
        proposer: { name: 'triage', role: 'triage' },
        action: 'restart',
        target: 'v1',
        release: 'v1',
        incident: 'shop-20270101T000000Z',
        reasons: ['high_impact'],
        note: null,
        sources: [],
      },
    ]);
    expect([actionRequests, state.restartTimes, state.incident.storm]).toEqual([[], [], null]);
  });

  it('returns the open request for a duplicate, and adds one for another proposer', () => {
    const harness = createFailingService(NO_PLAYBOOK_POLICY);
    const steps = [restartAsAgent, restartAsAgent, proposeAs('advisor', 'restart', 'v1')];
    expect(steps.map((step) => harness.runStep(2, step).result.pendingApprovalId)).toEqual([
      'shop.5',
      'shop.5',
      'shop.7',
    ]);
    expect(harness.state.approvalRequests).toHaveLength(2);
  });

  it('does not reopen a tainted request in the same incident', () => {
    const harness = createFailingService(NO_PLAYBOOK_POLICY)
      .runStep(2, restartAsAgent)
      .observe(32)
      .runStep(33, restartAsAgent);
    expect([harness.result.pendingApprovalId, harness.state.incident.closedApprovalKeys]).toEqual([
      null,
      ['agent restart v1 v1'],
    ]);
    harness.observe(34, clearAlarm(34)).observe(39).observe(40, fireAlarm(40)).runStep(41, restartAsAgent);
    expect(harness.state.approvalRequests).toHaveLength(1);
  });

  it('ignores the closed keys of another incident', () => {
    const harness = createFailingService(NO_PLAYBOOK_POLICY).runStep(2, restartAsAgent);
    const [request] = harness.state.approvalRequests;
    harness
      .runStep(3, rejectLatest)
      .runStep(4, (context) => requestApproval(context, { ...request, incident: 'other' }));
    expect(harness.state.approvalRequests).toMatchObject([{ incident: 'other' }]);
  });

  it('gives a request that a storm holds no expiry', () => {
    const { state } = createServiceInStorm().observe(100);
    expect([state.approvalRequests.map(({ expiresAt }) => expiresAt), state.incident.storm]).toEqual([
      [null],
      'restart',
    ]);
  });

  it("stores the sources that the advisor read with the advisor's request only", () => {
    const sources = [{ source: '/shop', trust: 'untrusted', lines: 2 }];
    const harness = createFailingService(NO_PLAYBOOK_POLICY).runStep(2, (context) => {
      context.state.diagnosis = { sources };
      proposeAs('advisor', 'restart', 'v1')(context);
      restartAsAgent(context);
      context.state.diagnosis = null;
    });
    expect(harness.state.approvalRequests.map((request) => request.sources)).toEqual([sources, []]);
  });

  it('is not needed for an advisor action that the policy lists as unattended', () => {
    const harness = createFailingService({ ...NO_PLAYBOOK_POLICY, advisor: { unattended: ['restart'] } })
      .runStep(2, restartAsAgent)
      .runStep(3, proposeAs('advisor', 'restart', 'v1'));
    expect(harness.getTranscript('decision')).toEqual([
      '2 decision agent confirm restart v1 tainted [confirm]',
      '3 decision advisor allow restart v1 [acted]',
    ]);
  });
});

describe('hasPendingApproval', () => {
  it('does not let a tainted request block the playbook', () => {
    const harness = createFailingService(NO_PLAYBOOK_POLICY).runStep(2, restartAsAgent);
    harness.policy = createPolicy();
    expect(harness.observe(3).actionRequests).toHaveLength(1);
  });

  it('is true for an untainted request beside a tainted one', () => {
    expect(hasPendingApproval(createFailingService(APPROVAL_POLICY).runStep(2, restartAsAgent).state)).toBe(true);
  });
});

describe('expireApprovalRequests', () => {
  it("escalates with a notice when the playbook's request expires after 30 minutes", () => {
    const harness = createFailingService(APPROVAL_POLICY).clearTranscript().observe(30.99).observe(31);
    expect(harness.transcript).toEqual(['31 lapsed expired', '31 escalated unanswered [escalated]']);
    expect(harness.getEvents('lapsed')).toEqual([{ type: 'lapsed', of: 'shop.5', reason: 'expired' }]);
    expect([harness.state.approvalRequests, harness.state.incident.closedApprovalKeys]).toEqual([[], []]);
  });

  it('does not escalate during health, and requests again if the failure resumes', () => {
    const harness = createFailingService(APPROVAL_POLICY)
      .observe(29, clearAlarm(29))
      .clearTranscript()
      .observe(31)
      .observe(32, fireAlarm(32));
    expect(harness.transcript).toEqual([
      '31 lapsed expired',
      '32 alarm 5xx ALARM',
      '32 decision triage confirm restart v1 high_impact [confirm]',
    ]);
  });

  it('does not escalate when a tainted request expires', () => {
    expect(
      getEndings(createFailingService(NO_PLAYBOOK_POLICY).runStep(2, restartAsAgent).observe(31.99).observe(32)),
    ).toEqual(['32 lapsed expired']);
  });

  it("keeps an operator's request without an incident until it expires", () => {
    const harness = createCandidate({ soak: '1h' })
      .runStep(2, (context) => holdRollbacks(context, 'ci', 'migration'))
      .runStep(3, proposeAs('operator', 'rollback', 'v1'));
    expect(getEndings(harness.observe(32.99).observe(33))).toEqual(['33 lapsed expired']);
  });

  it.each([
    ['incident_closed', (harness) => harness.observe(7, clearAlarm(2))],
    ['release_changed', (harness) => harness.observe(7, deployRelease('v2', 7))],
    [
      'action_taken',
      (harness) => harness.runStep(1, proposeAs('operator', 'restart', 'v1')).observe(7, deployRelease('v1', 2)),
    ],
  ])('ends a request with %s', (reason, applyChange) => {
    expect(getEndings(applyChange(createFailingService(APPROVAL_POLICY)))).toEqual([`7 lapsed ${reason}`]);
  });

  it('ends a tainted request when its incident closes', () => {
    expect(
      getEndings(createFailingService(NO_PLAYBOOK_POLICY).runStep(2, restartAsAgent).observe(7, clearAlarm(2))),
    ).toEqual(['7 lapsed incident_closed']);
  });

  it('ends a rollback request whose target was revoked', () => {
    const harness = createFailingCandidate(APPROVAL_POLICY)
      .observe(4)
      .runStep(4, (context) => revokeRelease(context, 'v1', 'ops'))
      .observe(5);
    expect(getEndings(harness)).toEqual(['5 lapsed target_changed']);
  });

  it('keeps a request for the previous confirmed release until that is revoked', () => {
    const harness = createRecentRelease(NO_RESTART_POLICY)
      .observe(20, fireAlarm(20))
      .observe(21)
      .runStep(22, (context) => revokeRelease(context, 'v1', 'ops'))
      .observe(22);
    expect(harness.getTranscript('lapsed')).toEqual(['22 lapsed target_changed']);
  });

  it('ends a rollback request when the candidate is confirmed', () => {
    const harness = createCandidate()
      .runStep(2, (context) => holdRollbacks(context, 'ci', 'migration'))
      .runStep(3, proposeAs('operator', 'rollback', 'v1'));
    expect(getEndings(harness.observe(10).observe(11))).toEqual(['11 lapsed target_changed']);
  });

  it('keeps a restart request for a candidate', () => {
    expect(getEndings(createFailingCandidate({ ...APPROVAL_POLICY, restartsBeforeRollback: 1 }).observe(4))).toEqual(
      [],
    );
  });

  it('keeps a request that is newer than the running action', () => {
    const harness = createCandidate()
      .runStep(1, proposeAs('operator', 'restart', 'v2'))
      .observe(2, deployRelease('v2', 2))
      .runStep(2, (context) => holdRollbacks(context, 'ci', 'migration'))
      .runStep(3, proposeAs('operator', 'rollback', 'v1'))
      .observe(4);
    expect(harness.state.approvalRequests).toHaveLength(1);
  });

  it('keeps a tainted request after another action', () => {
    const harness = createFailingService(APPROVAL_POLICY)
      .runStep(2, restartAsAgent)
      .runStep(3, (context) => approveRequest(context, 'shop.5', 'ops'))
      .observe(4);
    expect(harness.state.approvalRequests.map(({ proposer }) => proposer.role)).toEqual(['agent']);
  });
});
