import { describe, expect, it } from 'vitest';
import { computeSha256 } from '../../../lib/common/hash.ts';
import { diagnosisOutcomeSchema, evidenceSchema } from '../../../lib/core/model/diagnosis.ts';
import { needsDiagnosis } from '../../../lib/core/reconcile/diagnosis.ts';
import { clearAlarm, createHarness, deployRelease, toTime } from './reconcile-harness.ts';
import { createFailingService, createLogSource, NO_PLAYBOOK, storeSampleDiagnosis } from './release-fixtures.ts';

const LOG_POLICY = { logGroups: ['/shop'] };
const createLoggedFailure = () => createFailingService(LOG_POLICY);

describe('needsDiagnosis', () => {
  it.each([
    ['a new incident', createLoggedFailure, 3.99, true],
    ['an incident of 3 minutes', createLoggedFailure, 4, false],
    ['no log group', createFailingService, 1, false],
    ['no incident', () => createHarness({ policy: LOG_POLICY }), 1, false],
    ['a diagnosed incident', () => createLoggedFailure().runStep(1, storeSampleDiagnosis()), 2, false],
    ['a recovered incident', () => createLoggedFailure().observe(2, clearAlarm(2)), 2, false],
    [
      'an ineffective action',
      () => createLoggedFailure().runStep(1, storeSampleDiagnosis()).observe(2, deployRelease('v1', 2)).observe(7),
      7,
      true,
    ],
  ])('evaluates %s', (_, createService, minute, expected) => {
    expect(createService().runStep(minute, needsDiagnosis).result).toBe(expected);
  });
});

describe('storeDiagnosis', () => {
  it("records digests, and stores redacted evidence from the service's own log groups", () => {
    const harness = createLoggedFailure().runStep(2, storeSampleDiagnosis());
    const { state, context } = harness;
    const [summary, text] = ['[redacted:internal] is down', '[redacted:internal] refused'];
    const finding = { id: 'shop.6', outcome: 'diagnosed', by: 'patterns', sources: [createLogSource('/shop')] };
    expect(harness.getEvents('diagnosis')).toEqual([
      { type: 'diagnosis', ...finding, digests: { summary: computeSha256(summary), evidence: [computeSha256(text)] } },
    ]);
    expect(state.diagnosis).toEqual({ ...finding, incident: state.incident.id, at: toTime(2), summary });
    expect(context.evidence).toMatchObject({ id: 'shop.6', expiresAt: toTime(2 + 7 * 1440) });
    expect(evidenceSchema.parse(JSON.parse(context.evidence.text))).toEqual({
      v: 1,
      summary,
      evidence: [{ source: '/shop', text, count: 2 }],
    });
  });

  it.each([
    ['no_logs', 'late', 'shop.7'],
    ['late', 'diagnosed', 'shop.7'],
    ['diagnosed', 'diagnosed', 'shop.7'],
    ['diagnosed', 'no_logs', 'shop.6'],
  ])('after %s and %s keeps %s', (first, second, id) => {
    expect(
      createLoggedFailure().runStep(2, storeSampleDiagnosis(first)).runStep(3, storeSampleDiagnosis(second)).state
        .diagnosis,
    ).toMatchObject({ id, at: toTime(3) });
  });

  it.each(diagnosisOutcomeSchema.options)(
    'records %s with the model of the policy, and no state without an incident',
    (outcome) => {
      const harness = createHarness({ policy: { ...LOG_POLICY, advisor: { model: 'a.model' } } }).runStep(
        0,
        storeSampleDiagnosis(outcome),
      );
      expect([harness.getEvents('diagnosis'), harness.state.diagnosis]).toMatchObject([
        [{ outcome, by: 'a.model' }],
        null,
      ]);
    },
  );

  it('keeps a diagnosis until its incident closes', () => {
    const harness = createFailingService(NO_PLAYBOOK).runStep(2, storeSampleDiagnosis());
    expect(harness.observe(3, clearAlarm(3)).state.diagnosis).not.toBeNull();
    expect(harness.observe(8).state.diagnosis).toBeNull();
  });
});
