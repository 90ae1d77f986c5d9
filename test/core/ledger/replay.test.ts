import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { Audit } from '../../../lib/core/ledger/audit.ts';
import { replayDecision, replayUnderConfig } from '../../../lib/core/ledger/replay.ts';
import { ChainVerifier } from '../../../lib/core/ledger/verify.ts';
import { recordSchema } from '../../../lib/core/model/record.ts';
import { createPolicy, toTime } from '../reconcile/reconcile-harness.ts';
import { createConfig, createRestartRecord } from './record-fixtures.ts';

const getRuleOrDecision = ({ decision, rule }) => rule ?? decision;

describe('replayDecision', () => {
  it('applies the recorded approval and shadow mode', () => {
    const approval = { of: 'shop.1', by: 'ops', reasons: ['high_impact'] };
    expect(
      replayDecision(createRestartRecord({ approval }), createPolicy({ restart: 'confirm', mode: 'shadow' })),
    ).toEqual({
      decision: 'allow',
      rule: null,
      reasons: ['high_impact'],
      shadow: true,
    });
    expect(replayDecision(createRestartRecord(), createPolicy({ restart: 'confirm', mode: 'shadow' }))).toMatchObject({
      decision: 'confirm',
      shadow: false,
    });
    expect(
      getRuleOrDecision(replayDecision(createRestartRecord({ approval }, { escalated: true }), createPolicy())),
    ).toBe('allow');
    expect(getRuleOrDecision(replayDecision(createRestartRecord(), null))).toBe('scope');
  });

  it.each([
    [undefined, 'allow'],
    [1, 'allow'],
    [2, 'rollback_held'],
  ])("decides an operator's held rollback under rulesVersion %s as %s", (rulesVersion, expected) => {
    const record = createRestartRecord(
      { rulesVersion, action: 'rollback', proposer: { name: 'ops', role: 'operator' } },
      { live: 'v2', rollbackHeld: true },
    );
    expect(getRuleOrDecision(replayDecision(record, createPolicy()))).toBe(expected);
  });

  it.each(['billing', 'checkout', 'mail', 'pay', 'search'])(
    'verifies and replays the format 1 ledger of %s with no disagreement',
    (service) => {
      const lines = readFileSync(`test/fixtures/format-1/ledger/${service}.jsonl`, 'utf8').trimEnd().split('\n');
      const verifier = new ChainVerifier(service);
      const audit = new Audit();
      for (const line of lines) {
        verifier.addLine(line);
        audit.addRecord(recordSchema.parse(JSON.parse(line)));
      }
      expect(verifier.error).toBeUndefined();
      expect(audit.buildReport()).toMatchObject({ records: lines.length, disagreements: { count: 0 } });
    },
  );
});

describe('replayUnderConfig', () => {
  it("uses the config's role for a caller, and never raises an agent", () => {
    const arn = 'arn:aws:iam::111122223333:role/Ops';
    const replayVariant = (recorded, role, principal = arn) =>
      getRuleOrDecision(
        replayUnderConfig(
          createConfig({}, role && { proposers: { ops: { role, principal } } }),
          createPolicy(),
          createRestartRecord({ proposer: { name: 'ops', role: recorded, arn } }),
        ),
      );
    expect([
      replayVariant('operator'),
      replayVariant('operator', 'agent'),
      replayVariant('viewer', 'operator'),
      replayVariant('agent', 'operator'),
      replayVariant('agent', 'deployer'),
      replayVariant('operator', 'operator', `${arn}2`),
    ]).toEqual(['allow', 'tainted', 'allow', 'tainted', 'role', 'role']);
    expect(
      getRuleOrDecision(
        replayUnderConfig(
          createConfig({}, { proposers: { ops: { role: 'viewer', principal: arn } } }),
          createPolicy(),
          createRestartRecord(),
        ),
      ),
    ).toBe('allow');
  });

  it('keeps a storm only if the recorded actions reach the new limit', () => {
    const replayVariant = (storm, minutes, latched = true) =>
      getRuleOrDecision(
        replayUnderConfig(
          createConfig({}, { storm }),
          createPolicy(),
          createRestartRecord({}, { storm: { services: 3, window: '10m', latched, recent: minutes.map(toTime) } }),
        ),
      );
    expect([
      replayVariant({}, []),
      replayVariant({ services: 2 }, [-90, -40, -31]),
      replayVariant({ services: 1 }, [0], false),
    ]).toEqual(Array(3).fill('storm'));
    expect([
      replayVariant({ services: 2 }, [-40, -30]),
      replayVariant({ window: '5m' }, []),
      replayVariant({ services: 2 }, [-40, -31], false),
    ]).toEqual(Array(3).fill('allow'));
  });
});
