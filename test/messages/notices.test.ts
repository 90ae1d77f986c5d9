import { describe, expect, it } from 'vitest';
import { noticeSchema } from '../../lib/core/model/notice.ts';
import { escalateIncident } from '../../lib/core/reconcile/incident.ts';
import { pauseFleet } from '../../lib/core/reconcile/operator-commands.ts';
import { removePolicy } from '../../lib/core/reconcile/policy-lifecycle.ts';
import { toLedgerEvent } from '../../lib/messages/entries.ts';
import { formatRule } from '../../lib/messages/events.ts';
import { buildServiceNotice, formatDiagnosisLine } from '../../lib/messages/notices.ts';
import { ESCALATION_REASONS, PAGE_REASONS } from '../../lib/messages/reasons.ts';
import {
  clearAlarm,
  createHarness,
  deployRelease,
  fireAlarm,
  LAMBDA_POLICY,
  proposeAs,
  toTime,
} from '../core/reconcile/reconcile-harness.ts';
import {
  createCandidate,
  createConfirmedSuccessor,
  createFailingCandidate,
  createFailingService,
  holdForMigration,
  NO_PLAYBOOK,
  pauseIndefinitely,
  storeSampleDiagnosis,
  withAvailability,
  withCrash,
} from '../core/reconcile/release-fixtures.ts';

const STATUS_COMMAND = 'healgate status shop';
const RESUME_COMMAND = 'healgate resume shop';

function buildLastNotice({ pendingEvents }) {
  const pending = pendingEvents.findLast(({ notification }) => notification);
  const now = toTime(pending.minute);
  return noticeSchema.parse(
    buildServiceNotice({
      ...pending.snapshot,
      service: 'shop',
      now,
      entry: toLedgerEvent(pending, now),
      notification: pending.notification,
    }),
  );
}

const createRollback = () =>
  createFailingCandidate()
    .observe(4, { ...deployRelease('v1', 4), ...clearAlarm(4) })
    .observe(9);
const createEscalation = (cause, harness = createFailingService(NO_PLAYBOOK)) =>
  harness.runStep(20, (context) => {
    context.state.incident.notified = true;
    escalateIncident(context, cause);
  });

describe('buildServiceNotice', () => {
  it('formats a rollback', () => {
    expect(buildLastNotice(createCandidate().observe(3, { ...fireAlarm(2), ...withCrash(2) }))).toEqual({
      v: 1,
      at: toTime(3),
      service: 'shop',
      services: ['shop'],
      kind: 'acted',
      page: false,
      key: 'shop-20270101T000200Z',
      subject: 'healgate: shop rolling back',
      lines: [
        "shop: allowed triage's rollback to v1.",
        'Incident shop-20270101T000200Z began 1m ago, at 2027-01-01T00:02:00.000Z.',
        'Live release: v2. Last confirmed: v1.',
        'Alarm 5xx is firing.',
        'Exits of this release: 3.',
        'CloudFormation or Terraform still believes in the bad release, and the next deploy may bring it back. Revert or fix it at its source.',
      ],
      next: [STATUS_COMMAND],
    });
  });

  it('formats an approval page with the reason of each hold', () => {
    const notice = buildLastNotice(createCandidate().runStep(1, holdForMigration).observe(3, fireAlarm(2)));
    expect(notice).toMatchObject({
      page: true,
      subject: 'healgate: shop approve rollback?',
      next: ['healgate approve shop.7', 'healgate reject shop.7', STATUS_COMMAND],
    });
    expect(notice.lines.toSpliced(1, 3)).toEqual([
      `shop: failing, and ${PAGE_REASONS.approval}.`,
      `Waiting as shop.7: triage's rollback to v1, since ${formatRule('rollback_held')}.`,
      'The rollback to v1 crosses a hold by ci: "migration".',
      'The request expires in 30m.',
    ]);
  });

  it('formats the page after an ineffective rollback', () => {
    expect(
      buildLastNotice(createFailingCandidate().observe(4, deployRelease('v1', 4)).observe(9)).lines.toSpliced(1, 1),
    ).toEqual([
      `shop: failing, and ${PAGE_REASONS.escalated}: ${ESCALATION_REASONS.rollback_ineffective}.`,
      'Live release: v1, after a rollback from v2. Last confirmed: v1.',
      'Alarm 5xx is firing.',
      'The gate takes no further action of its own until the incident closes, a new release arrives or it is resumed.',
    ]);
  });

  it.each([
    ['restarting', createFailingService(), [STATUS_COMMAND], 'restart of v1'],
    ['would restart', createFailingService({ mode: 'shadow' }), [STATUS_COMMAND], 'shadow mode'],
    [
      'restart failed',
      createFailingService().observe(2, {
        details: { executionResult: { result: 'refused', detail: 'AccessDenied' } },
      }),
      ['healgate doctor'],
      'AccessDenied',
    ],
    ['is failing', createFailingService(NO_PLAYBOOK).observe(14), [STATUS_COMMAND], 'the playbook is off'],
    ['needs a person', createFailingService({ restart: 'never' }), [STATUS_COMMAND], 'never to restart'],
    [
      'still needs a person',
      createFailingService({ restart: 'never' }).observe(1441),
      [STATUS_COMMAND],
      PAGE_REASONS.reminder,
    ],
    [
      'rolling back again',
      createRollback().observe(11, deployRelease('v2', 10)).observe(13, fireAlarm(12)),
      [STATUS_COMMAND],
      'the gate started a rollback to v1',
    ],
    ['incident closed', createRollback(), [STATUS_COMMAND], 'healthy again'],
    ['not being healed', createHarness().observe(1, fireAlarm(0, { suppressed: true })), [STATUS_COMMAND], '(5xx)'],
    [
      'not being healed',
      createHarness().runStep(0, pauseIndefinitely).observe(1, fireAlarm(0)),
      [STATUS_COMMAND],
      '(paused)',
    ],
    ['was reverted', createCandidate().observe(2, deployRelease('v1', 2)), [STATUS_COMMAND], 'v2'],
    ['no longer protected', createHarness().runStep(0, removePolicy), ['healgate status'], 'policy'],
    ['release not confirmed', createCandidate({}, { running: 0 }).observe(40), [STATUS_COMMAND], 'no task'],
    [
      'rollback at risk',
      createHarness().observe(0, withAvailability('v1', 'inactive')),
      ['healgate doctor'],
      'INACTIVE',
    ],
    [
      'cannot be healed',
      createHarness().observe(0, { details: { target: null } }),
      ['healgate doctor'],
      'ECS service main/web does not exist',
    ],
  ])('has the headline "%s" (%#)', (headline, harness, next, summary) => {
    const notice = buildLastNotice(harness);
    expect(notice).toMatchObject({ subject: `healgate: shop ${headline}`, next });
    expect(notice.lines[0]).toContain(summary);
  });

  it.each([
    ['restart_budget', undefined, `healgate reset-budget shop && ${RESUME_COMMAND}`],
    ['target_unavailable', undefined, 'healgate doctor'],
    ['action_failed', undefined, 'healgate doctor'],
    ['inherited', undefined, RESUME_COMMAND],
    ['paused', undefined, RESUME_COMMAND],
    ['restarts_failed', undefined, RESUME_COMMAND],
    ['unanswered', undefined, 'healgate propose shop restart'],
    ['unanswered', createFailingCandidate(NO_PLAYBOOK), 'healgate propose shop rollback'],
    [
      'unanswered',
      createConfirmedSuccessor(NO_PLAYBOOK).observe(15, fireAlarm(15)),
      'healgate revoke shop && healgate propose shop rollback',
    ],
    ['shadow', createFailingService().runStep(2, pauseIndefinitely), RESUME_COMMAND],
    [
      'shadow',
      createFailingService().runStep(2, (context) => pauseFleet(context, { by: 'ops', reason: 'work', until: null })),
      `healgate resume --fleet && ${RESUME_COMMAND}`,
    ],
  ])('suggests a command for the escalation %s (%#)', (cause, harness, command) => {
    expect(buildLastNotice(createEscalation(cause, harness)).next).toEqual([STATUS_COMMAND, command]);
  });

  it("does not repeat the request that an agent's decision describes", () => {
    expect(
      buildLastNotice(createFailingService(NO_PLAYBOOK).runStep(2, proposeAs('agent', 'restart', 'v1'))).lines.join(),
    ).not.toContain('Waiting as');
  });

  it.each([
    ['diagnosed', 'shop.5'],
    ['late', undefined],
  ])('refers to a diagnosis with outcome %s as %s, without its text', (outcome, expected) => {
    const notice = buildLastNotice(
      createFailingService(NO_PLAYBOOK).runStep(2, storeSampleDiagnosis(outcome)).observe(14),
    );
    expect(notice.diagnosisId).toBe(expected);
    expect(notice.lines.join()).not.toContain('is down');
  });

  it('names the rollback target, not the last confirmed release, as stale', () => {
    const notice = buildLastNotice(
      createConfirmedSuccessor({ ...LAMBDA_POLICY, rollbackWindow: '2d' }).observe(1500, fireAlarm(1500)),
    );
    expect(notice.lines.join()).not.toContain('the last confirmed release was last live');
  });
});

describe('formatDiagnosisLine', () => {
  it('quotes the summary', () => {
    expect(formatDiagnosisLine('a "b"')).toBe('The advisor read untrusted logs, and says: "a \\"b\\""');
  });
});
