// The config's JSON Schema, for editors. It cannot express checks across keys, which `healgate deploy` runs.

import * as z from 'zod';
import { TARGET_DEFINITIONS, TARGET_KEYS_TEXT } from '../../targets/definitions.ts';
import { configSchema } from './config.ts';

/** By the key's path, in which `*` is any name or any entry of a list. */
const DESCRIPTIONS: Readonly<Record<string, string>> = {
  $schema: 'Where an editor finds this schema. healgate ignores it.',
  notify: "The ARN of the SNS topic that gets the gate's notices. Without it, a topic is made.",
  page: 'The ARN of the SNS topic that gets the notices that need a person. Without it, they go to `notify`.',
  noticeFormat: 'How notices are written. Amazon Q Developer in chat applications needs `chat`.',
  'noticeFormat.notify': 'The format for the `notify` topic.',
  'noticeFormat.page': 'The format for the `page` topic.',
  dashboard: "Adds a CloudWatch dashboard of the gate's own health, which AWS may bill.",
  ephemeral: 'For trials: the ledger is not locked, and deleting the stack deletes it, the state and the logs.',
  storm: 'When many services have had the same action in a short time, the next needs a person.',
  'storm.services': 'How many services may have the same action within the window.',
  'storm.window': 'The time over which they are counted, such as 10m.',
  internalNames: 'Names, such as of hosts, that are taken out of notes and logs as secrets are.',
  proposers: 'Outside callers, by name. Each needs `principal` or `permissionSet`.',
  'proposers.*.role': 'viewer reads; deployer also holds rollbacks; agent reads and proposes; operator does all.',
  'proposers.*.services': 'The only services that the caller may reach. Without it, all.',
  'proposers.*.principal': 'The ARN of an IAM role or user.',
  'proposers.*.permissionSet': 'The name of an IAM Identity Center permission set.',
  services: `The protected services, by the name that notices and commands use. Each needs ${TARGET_KEYS_TEXT}.`,
  ...Object.fromEntries(
    Object.values(TARGET_DEFINITIONS).flatMap(({ descriptions }) =>
      Object.entries(descriptions).map(([path, text]) => [`services.*.${path}`, text]),
    ),
  ),
  'services.*.alarms': 'The names of the alarms that say the service is failing. A Lambda alias needs one.',
  'services.*.logGroups': 'The names of the log groups that the advisor reads during an incident.',
  'services.*.mode': '`shadow` decides, records and notifies, but never acts.',
  'services.*.restart': 'Whether a restart runs by itself, asks a person first, or is forbidden.',
  'services.*.rollback': 'Whether a rollback runs by itself, asks a person first, or is forbidden.',
  'services.*.restartBudget': 'Restarts allowed within `budgetWindow`.',
  'services.*.budgetWindow': 'How long a restart counts against the budget, such as 24h.',
  'services.*.restartsBeforeRollback': 'Restarts to try on a failing candidate before rolling it back.',
  'services.*.soak': 'How long a release must be healthy to be confirmed, such as 10m.',
  'services.*.verify': "Time for the alarms to clear after an action's rollout, such as 5m.",
  'services.*.rollbackWindow': 'How long after its arrival a confirmed release is still suspected, such as 6h.',
  'services.*.playbook': '`false`: only the advisor and outside callers propose.',
  'services.*.advisor': 'How logs are diagnosed. The advisor is on when `logGroups` is set.',
  'services.*.advisor.unattended': 'Actions that the advisor may take without a person.',
  'services.*.advisor.model': 'A Bedrock model or inference profile. Without one, the advisor uses patterns.',
  'services.*.advisor.output': 'How the model is asked for its reply. Every model can do `text`.',
  'services.*.advisor.patterns': 'Tried before the built-in ones.',
  'services.*.advisor.patterns.*.contains': 'Plain words to find in a log line.',
  'services.*.advisor.patterns.*.means': 'The diagnosis to give.',
  'services.*.advisor.patterns.*.propose': 'The action to propose.',
};

type Schema = z.core.JSONSchema.JSONSchema;

function addDescriptions(schema: Schema, path: readonly string[]): void {
  for (const variant of schema.anyOf ?? []) addDescriptions(variant, path);
  for (const entry of [schema.additionalProperties, schema.items]) {
    if (typeof entry === 'object' && !Array.isArray(entry)) addDescriptions(entry, [...path, '*']);
  }
  for (const [key, property] of Object.entries(schema.properties ?? {})) {
    if (typeof property !== 'object') continue;
    Object.assign(property, { description: DESCRIPTIONS[[...path, key].join('.')] });
    addDescriptions(property, [...path, key]);
  }
}

export function buildConfigJsonSchema(): Schema {
  // Draft 7 is the one that every editor reads.
  const schema = z.toJSONSchema(configSchema, { io: 'input', target: 'draft-7' });
  addDescriptions(schema, []);
  return { ...schema, title: 'healgate.yaml' };
}
