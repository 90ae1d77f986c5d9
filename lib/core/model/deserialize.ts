// Parses stored values. A value that fails validation is rejected whole, so the gate never acts on partial data.

import QuickLRU from 'quick-lru';
import * as z from 'zod';
import { exceedsMaxDepth, parseJson, TOO_DEEP_MESSAGE } from '../../common/json.ts';
import { MAX_LABEL_LENGTH, sanitizeText } from '../../common/sanitize.ts';
import { createInitialFleet, type FleetState, fleetSchema } from './fleet.ts';
import { fleetMigration, stateMigration } from './migrate-format-1.ts';
import { type Policy, policySchema } from './policy.ts';
import { POLICY_PATH, SETTINGS_PARAMETER } from './resource-names.ts';
import { type Settings, settingsSchema } from './settings.ts';
import { createInitialState, type ServiceState, stateSchema } from './state.ts';

const MAX_CACHE_ENTRY_COUNT = 5000;

/** Not retryable: an operator must repair the stored value. */
export class InvalidStoredDataError extends Error {
  override readonly name = 'Unreadable';
}

export function formatFirstIssue({ issues: [issue] }: z.ZodError): string {
  return sanitizeText(`${issue?.path.length ? `${issue.path.join('.')}: ` : ''}${issue?.message}`, MAX_LABEL_LENGTH);
}

export function parseStoredJson<Schema extends z.ZodType>(
  schema: Schema,
  text: string,
  subject: string,
): z.output<Schema> {
  if (exceedsMaxDepth(text)) throw new InvalidStoredDataError(`${subject} ${TOO_DEEP_MESSAGE}`);
  const value = parseJson(text);
  if (value === undefined) throw new InvalidStoredDataError(`${subject} is not JSON`);
  const result = schema.safeParse(value);
  if (!result.success) throw new InvalidStoredDataError(`${subject} is invalid (${formatFirstIssue(result.error)})`);
  return result.data;
}

/** Keyed by stored text. Every reconciliation parses its policy and the settings, and no caller mutates the results. */
const policyCache = new QuickLRU<string, Policy>({ maxSize: MAX_CACHE_ENTRY_COUNT });
const settingsCache = new QuickLRU<string, Settings>({ maxSize: MAX_CACHE_ENTRY_COUNT });

export function parsePolicy(service: string, text: string): Policy {
  const subject = `the policy in ${POLICY_PATH}/${service}`;
  const policy = policyCache.getOrInsertComputed(text, () => parseStoredJson(policySchema, text, subject));
  if (policy.name !== service) throw new InvalidStoredDataError(`${subject} is for another service, ${policy.name}`);
  return policy;
}

export function parseSettings(text: string | undefined): Settings {
  const subject = `the parameter ${SETTINGS_PARAMETER}`;
  if (text === undefined) throw new InvalidStoredDataError(`${subject} is missing`);
  return settingsCache.getOrInsertComputed(text, () => parseStoredJson(settingsSchema, text, subject));
}

/** Converts a format 1 value with `migration`, and passes any other value unchanged, before `schema` validates it. */
function addMigration<Schema extends z.ZodType>(schema: Schema, migration: z.ZodType): z.ZodType<z.output<Schema>> {
  return z.preprocess((value, context) => {
    if ((value as { v?: unknown } | null)?.v !== 1) return value;
    const { data, error } = migration.safeParse(value);
    for (const { path, message } of error?.issues ?? []) context.addIssue({ code: 'custom', path, message });
    return data;
  }, schema) as z.ZodType<z.output<Schema>>;
}

const storedStateSchema = addMigration(stateSchema, stateMigration);
const storedFleetSchema = addMigration(fleetSchema, fleetMigration);

export function parseState(service: string, text: string | undefined): ServiceState {
  return text === undefined
    ? createInitialState()
    : parseStoredJson(storedStateSchema, text, `the stored state of ${service}`);
}

export function parseFleet(text: string | undefined): FleetState {
  return text === undefined
    ? createInitialFleet()
    : parseStoredJson(storedFleetSchema, text, "the fleet's stored state");
}
