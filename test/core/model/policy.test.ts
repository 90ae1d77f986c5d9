import { describe, expect, it } from 'vitest';
import { getTarget, policySchema } from '../../../lib/core/model/policy.ts';
import { createPolicy, LAMBDA_POLICY } from '../reconcile/reconcile-harness.ts';

const ecs = { cluster: 'main', service: 'web' };

describe('policySchema', () => {
  it('applies defaults', () => {
    expect(createPolicy({ logReaderRole: 'reader' })).toEqual({
      v: 1,
      name: 'shop',
      executorRole: 'executor',
      logReaderRole: 'reader',
      ecs,
      alarms: ['5xx'],
      logGroups: [],
      mode: 'enforce',
      restart: 'auto',
      rollback: 'auto',
      restartBudget: 2,
      budgetWindow: '24h',
      restartsBeforeRollback: 0,
      soak: '10m',
      verify: '5m',
      rollbackWindow: '6h',
      playbook: true,
      advisor: { unattended: [], output: 'text', patterns: [] },
    });
  });

  it.each([
    [{ ecs: undefined }, '', /either/],
    [LAMBDA_POLICY, '', /not both/],
    [{ ...LAMBDA_POLICY, ecs: undefined, alarms: [] }, 'alarms', /at least one alarm/],
    [{ ecs: { ...ecs, cluster: 'a/b' } }, 'ecs.cluster', /cluster's name/],
    [{ ecs: { ...ecs, service: 'a/b' } }, 'ecs.service', /service's name/],
    [{ ecs: undefined, lambda: { function: 'a:b', alias: 'live' } }, 'lambda.function', /function's name/],
    [{ ecs: undefined, lambda: { function: 'a', alias: '7' } }, 'lambda.alias', /alias/],
    [{ advisor: { model: ' ' } }, 'advisor.model', /Bedrock/],
    [{ logGroups: ['arn:aws'] }, 'logGroups.0', /ARN/],
    [{ alarms: ['arn:aws:cloudwatch:a'] }, 'alarms.0', /ARN/],
    [{ alarms: ['arn:aws-us-gov:cloudwatch:a'] }, 'alarms.0', /ARN/],
    [{ budgetWindow: '59s' }, 'budgetWindow', /1m and 30d/],
    [{ soak: '8d' }, 'soak', /0s and 7d/],
    [{ verify: '0s' }, 'verify', /1s and 1d/],
    [{ rollbackWindow: '31d' }, 'rollbackWindow', /0s and 30d/],
    [{ soak: '10' }, 'soak', /unit/],
  ])('rejects %j at "%s"', (overrides, path, pattern) => {
    expect(
      policySchema
        .safeParse({ ...createPolicy(), ...overrides })
        .error.issues.map((issue) => [issue.path.join('.'), issue.message]),
    ).toEqual([[path, expect.stringMatching(pattern)]]);
  });
});

describe('getTarget', () => {
  // The serialized target is stored as its identity: another key order would erase every confirmed release.
  it.each([
    [{ ecs: { service: 'web', cluster: 'main' } }, '{"kind":"ecs","cluster":"main","service":"web"}'],
    [{ lambda: { alias: 'live', function: 'api' } }, '{"kind":"lambda","function":"api","alias":"live"}'],
  ])('serializes %j in a fixed key order', (overrides, expected) => {
    expect(JSON.stringify(getTarget(createPolicy(overrides)))).toBe(expected);
  });

  it('throws without a target', () => {
    expect(() => getTarget({})).toThrow(/`ecs` or `lambda`/);
  });
});
