import { describe, expect, it } from 'vitest';
import { computeSha256 } from '../../../lib/common/hash.ts';
import { toRecordedLabel } from '../../../lib/core/reconcile/untrusted-text.ts';
import { createHarness, proposeAs, toTime } from './reconcile-harness.ts';
import {
  approveLatest,
  createCandidate,
  createConfirmedSuccessor,
  createFailingService,
  NO_PLAYBOOK,
} from './release-fixtures.ts';

const toDigest = (text) => `sha256:${computeSha256(text)}`;

describe('toRecordedLabel', () => {
  it.each([
    ['agent', 'web-1.a_b:123456', true],
    ['agent', 'x'.repeat(24), true],
    ['agent', 'x'.repeat(25), false],
    ['agent', 'web:1234567', false],
    ['agent', '123456', true],
    ['agent', '1234567', false],
    ['agent', '123-45-6789', false],
    ['agent', '10.2.3.4:5432', false],
    ['agent', 'two words', false],
    ['agent', 'KEY=value', false],
    ['agent', '', false],
    ['agent', 'acme', false],
    ['viewer', 'two words', false],
    [null, 'two words', false],
    ['advisor', 'web', false],
    ['operator', 'two words', true],
    ['triage', 'two words', true],
  ])('for role %s keeps %j: %s', (role, label, isKept) => {
    expect(toRecordedLabel(label, { name: 'a', role }, ['acme'])).toBe(isKept ? label : toDigest(label));
  });

  it("redacts an operator's label", () => {
    expect(toRecordedLabel('acme a@example.com', { name: 'a', role: 'operator' }, ['acme'])).toBe(
      '[redacted:internal] [redacted:email]',
    );
  });
});

describe('a recorded decision', () => {
  const NOTE = 'DB_PASSWORD_PROD=made-up';

  it.each([
    ['agent', 'mail a@example.com', null, toDigest('mail a@example.com'), null],
    ['agent', null, null, null, null],
    ['advisor', 'restart', 'v9', 'restart', toDigest('v9')],
    ['advisor', 'rollback', 'v1', 'rollback', 'v1'],
    ['advisor', 'restart', 'v2', 'restart', 'v2'],
  ])("holds the %s's action %j and target %j only if known", (role, action, target, expectedAction, expectedTarget) => {
    for (const harness of [createCandidate(), createConfirmedSuccessor()])
      expect(harness.runStep(11, proposeAs(role, action, target)).result.decision).toMatchObject({
        action: expectedAction,
        target: expectedTarget,
      });
  });

  it.each(['agent', 'advisor', 'viewer'])("holds only the digest of the %s's note, which expires in 7 days", (role) => {
    const harness = createFailingService(NO_PLAYBOOK).runStep(2, proposeAs(role, 'restart', 'v1', NOTE));
    expect(harness.getEvents('decision')).toMatchObject([{ note: null, noteDigest: computeSha256(NOTE) }]);
    expect(harness.context.evidence).toEqual({
      id: 'shop.5',
      text: JSON.stringify({ v: 1, summary: NOTE, evidence: [] }),
      expiresAt: toTime(2 + 7 * 1440),
    });
  });

  it('holds no tainted note after an approval', () => {
    const harness = createFailingService(NO_PLAYBOOK)
      .runStep(2, proposeAs('agent', 'restart', 'v1', NOTE))
      .runStep(3, approveLatest);
    expect(JSON.stringify(harness.getEvents('decision'))).not.toContain('made-up');
  });

  it.each([
    ['operator', 'memory leak'],
    ['agent', null],
  ])('stores no evidence for role %s and note %j', (role, note) => {
    const { result, context } = createHarness().runStep(0, proposeAs(role, 'restart', 'v1', note));
    expect([result.decision.note, result.decision.noteDigest, context.evidence]).toEqual([note, undefined, undefined]);
  });
});
