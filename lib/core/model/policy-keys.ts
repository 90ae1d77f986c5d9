// A gate rejects a policy with a key that it does not know, and services' stacks may be upgraded before the gate's.

import * as z from 'zod';
import { healingSchema, policySchema } from './policy.ts';

const isPlainObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function omitEqualValues(values: object, defaults: Record<string, unknown>): object {
  const entries = Object.entries(values).flatMap(([key, value]): [string, unknown][] => {
    const defaultValue = defaults[key];
    if (JSON.stringify(value) === JSON.stringify(defaultValue)) return [];
    return [[key, isPlainObject(defaultValue) ? omitEqualValues(value, defaultValue) : value]];
  });
  return Object.fromEntries(entries);
}

/** A stored policy then has a new key only if its service uses that key. */
export function omitPolicyDefaults(policy: object): object {
  return omitEqualValues(policy, healingSchema.parse({}));
}

/** The dotted path of every key of `value`, at any depth outside arrays. */
export function listKeyPaths(value: unknown, getChildren: (node: unknown) => unknown = (node) => node): string[] {
  const children = getChildren(value);
  if (!isPlainObject(children)) return [];
  return Object.entries(children).flatMap(([key, child]) => [
    key,
    ...listKeyPaths(child, getChildren).map((path) => `${key}.${path}`),
  ]);
}

/** The keys that this release's gate knows. The gate's stack publishes them for `doctor`. */
export function listKnownPolicyKeys(): string[] {
  const jsonSchema = z.toJSONSchema(policySchema, { io: 'input' });
  return listKeyPaths(jsonSchema, (node) => (node as z.core.JSONSchema.JSONSchema).properties);
}

/** Release 0.1.0 does not publish its keys. */
export const FORMAT_1_POLICY_KEYS: readonly string[] = [
  'v name executorRole logReaderRole alarms logGroups ecs ecs.cluster ecs.service lambda lambda.function lambda.alias',
  'mode restart rollback restartBudget budgetWindow restartsBeforeRollback soak verify playbook',
  'advisor advisor.unattended advisor.model advisor.output advisor.patterns',
].flatMap((line) => line.split(' '));
