import { describe, expect, it } from 'vitest';
import { Audit } from '../../../lib/core/ledger/audit.ts';
import { createPolicy } from '../reconcile/reconcile-harness.ts';
import { createConfig, createRestartRecord, toRecord } from './record-fixtures.ts';

function runAudit(records, config = undefined) {
  const audit = new Audit(config);
  for (const record of [toRecord({ type: 'policy', policy: createPolicy() }), ...records]) audit.addRecord(record);
  return audit.buildReport();
}

describe('Audit', () => {
  it('reports no finding for a consistent ledger', () => {
    const noFindings = { count: 0, listed: [] };
    expect(runAudit([createRestartRecord()])).toEqual({
      records: 2,
      decisions: { allow: 1, confirm: 0, deny: 0 },
      disagreements: noFindings,
      healthyRestarts: noFindings,
      denials: [],
      timeToHeal: { incidents: 0, median: 0, p90: 0, max: 0 },
    });
  });

  it('reports a decision that disagrees with its facts', () => {
    const reference = {
      id: 'shop.5',
      at: '2027-01-01T00:01:00.000Z',
      proposer: 'triage',
      action: 'restart',
      target: 'v1',
    };
    const { disagreements, healthyRestarts } = runAudit([createRestartRecord({}, { trouble: false })]);
    expect(disagreements).toMatchObject({
      count: 1,
      listed: [{ ...reference, recorded: { decision: 'allow' }, replayed: { rule: 'no_incident' } }],
    });
    expect(healthyRestarts).toEqual({ count: 1, listed: [reference] });
  });

  it('counts only executed restarts as healthyRestarts', () => {
    const variants = [{ shadow: true }, { action: 'rollback' }, { decision: 'deny' }, { facts: null }].map((changes) =>
      createRestartRecord(changes, { trouble: false }),
    );
    expect(variants.map((record) => runAudit([record]).healthyRestarts.count)).toEqual([0, 0, 0, 1]);
  });

  it('lists 1,000 findings and counts all', () => {
    const { count, listed } = runAudit(Array(1001).fill(createRestartRecord({ facts: null }))).disagreements;
    expect([count, listed.length]).toEqual([1001, 1000]);
  });

  it('counts denials by proposer and rule, in descending order', () => {
    const createDenial = (rule, decision = 'deny') => createRestartRecord({ decision, rule });
    expect(
      runAudit([
        createDenial('busy'),
        createDenial('paused'),
        createDenial('paused'),
        createDenial('storm', 'confirm'),
        createDenial(null),
      ]).denials,
    ).toEqual([
      { proposer: 'triage', rule: 'paused', count: 2 },
      { proposer: 'triage', rule: 'busy', count: 1 },
    ]);
  });

  it('computes timeToHeal from recovered incidents', () => {
    const createClosedRecord = (seconds) =>
      toRecord({
        type: 'closed',
        since: new Date(5000).toISOString(),
        healthyAt: seconds && new Date(5000 + seconds * 1000).toISOString(),
      });
    expect(runAudit([10, 9, null, 1, 2, 3, 8, 7, 4, 5, 6].map(createClosedRecord)).timeToHeal).toEqual({
      incidents: 10,
      median: 5,
      p90: 9,
      max: 10,
    });
  });

  it('reports the differences under a config, and the services that it omits', () => {
    const records = [
      createRestartRecord(),
      { ...createRestartRecord(), service: 'constructor' },
      { ...createRestartRecord({ facts: null }), service: 'unprotected' },
    ];
    expect(runAudit(records, createConfig({ restart: 'never' })).config).toMatchObject({
      differences: { count: 1, listed: [{ replayed: { rule: 'unsupported' } }] },
      leftOut: ['constructor'],
    });
  });
});
