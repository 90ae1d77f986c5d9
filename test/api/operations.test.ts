import { describe, expect, it } from 'vitest';
import { getDecisionService, OPERATIONS } from '../../lib/api/operations.ts';
import { decisionIdInputSchema, decisionIdSchema } from '../../lib/core/model/action-request.ts';
import { buildErrorStatus } from '../../lib/healing/gate/build-status.ts';
import { filterAccepted, formatIssues } from '../core/model/schema-helpers.ts';

const OPERATION_CASES = [
  ['status', 'service', 'at, caller, fleet, services', 'viewer, deployer, agent, operator'],
  ['incident', 'service', 'service, records, diagnosis', 'viewer, deployer, agent, operator'],
  ['heads', '', 'heads', 'viewer, deployer, agent, operator'],
  ['records', 'ranges', 'lines', 'viewer, deployer, agent, operator'],
  [
    'propose',
    'service, proposal',
    'id, decision, rule, reasons, action, target, shadow, waiting',
    'viewer, deployer, agent, operator',
  ],
  ['approve', 'id', 'id, decision, rule, reasons, action, target, shadow, waiting', 'operator'],
  ['reject', 'id, reason', 'recorded', 'operator'],
  ['pause', 'service, reason, for', 'recorded', 'operator'],
  ['resume', 'service', 'recorded', 'operator'],
  ['reset-budget', 'service', 'recorded', 'operator'],
  ['hold-rollback', 'service, reason', 'recorded', 'deployer, operator'],
  ['lift-hold', 'service', 'recorded', 'operator'],
  ['revoke', 'service, release', 'recorded', 'operator'],
];

describe('OPERATIONS', () => {
  it('declare their input keys, output keys and roles', () => {
    const joinKeys = ({ shape }) => Object.keys(shape).join(', ');
    expect(
      Object.entries(OPERATIONS).map(([name, { roles, input, output }]) => [
        name,
        joinKeys(input),
        joinKeys(output),
        roles.join(', '),
      ]),
    ).toEqual(OPERATION_CASES);
  });

  it('round-trip their outputs', () => {
    const createOutput = (decision) => ({
      id: 'shop.1',
      decision,
      rule: null,
      reasons: [],
      action: null,
      target: null,
      shadow: false,
      waiting: null,
    });
    for (const [name, output] of [
      ...['allow', 'confirm', 'deny'].map((value) => ['propose', createOutput(value)]),
      ['heads', { heads: [{ service: 'shop', seq: 1, hash: 'a', archived: 0 }] }],
      ['incident', { service: buildErrorStatus('shop', 'invalid policy'), records: [], diagnosis: null }],
    ])
      expect(OPERATIONS[name].output.parse(output)).toEqual(output);
  });

  it('limit a read to 500 records', () => {
    const validateRanges = (...spans) =>
      formatIssues(OPERATIONS.records.input, {
        ranges: spans.map(([first, last]) => ({ service: '_fleet', first, last })),
      });
    expect([validateRanges([2, 501]), validateRanges([1, 250], [251, 500])]).toEqual(['', '']);
    expect([validateRanges([2, 502]), validateRanges([1, 500], [9, 1])]).toEqual(
      Array(2).fill('custom at ranges: must cover at most 500 records'),
    );
  });

  it.each([
    [{ reason: ' ' }, 'too_small at reason: is empty'],
    [{ reason: 'a'.repeat(301) }, 'too_big at reason'],
    [{ for: '1s' }, 'between 1m and 365d'],
  ])('reject invalid pause input %#', (input, expected) => {
    expect(formatIssues(OPERATIONS.pause.input, { service: null, reason: 'work', ...input })).toContain(expected);
  });

  it('validate a release and a decision id', () => {
    expect(filterAccepted(OPERATIONS.revoke.input.shape.release, ['', 'v1', 'v'.repeat(301)])).toEqual(['v1']);
    expect(
      filterAccepted(decisionIdSchema, ['shop.42', ' shop.1', 'shop.1 ', 'bank.a']).map(getDecisionService),
    ).toEqual(['shop']);
    expect(filterAccepted(decisionIdInputSchema, ['_fleet.1', 'a b.42', 'shop', 'shop.1 '])).toEqual([
      '_fleet.1',
      'a b.42',
    ]);
  });
});
