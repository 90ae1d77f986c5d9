import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { healingSchema } from '../../../lib/core/model/policy.ts';
import {
  FORMAT_1_POLICY_KEYS,
  listKeyPaths,
  listKnownPolicyKeys,
  omitPolicyDefaults,
} from '../../../lib/core/model/policy-keys.ts';

it.each([
  {},
  { soak: '30m', playbook: false },
  { rollbackWindow: '1h' },
  { advisor: { model: 'model' } },
  { advisor: { unattended: ['restart'] } },
])('omitPolicyDefaults keeps only the keys of %j', (policy) => {
  expect(omitPolicyDefaults(healingSchema.parse(policy))).toEqual(policy);
});

it('listKeyPaths lists nested keys, and not the contents of arrays', () => {
  expect(listKeyPaths({ a: { b: 1, c: null }, d: [{ e: 1 }] })).toEqual(['a', 'a.b', 'a.c', 'd']);
});

it('this release knows every key of format 1, and rollbackWindow', () => {
  expect(listKnownPolicyKeys().toSorted()).toEqual([...FORMAT_1_POLICY_KEYS, 'rollbackWindow'].sort());
});

it('FORMAT_1_POLICY_KEYS covers the policies that release 0.1.0 stored', () => {
  const { '/healgate/settings': _, ...policies } = JSON.parse(
    readFileSync('test/fixtures/format-1/parameters.json', 'utf8'),
  );
  const storedKeys = Object.values(policies).flatMap((text) => listKeyPaths(JSON.parse(text)));
  expect(FORMAT_1_POLICY_KEYS).toEqual(expect.arrayContaining(storedKeys));
});
