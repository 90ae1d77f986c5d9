// Generates the initial config. A value that fails the config schema is written as a comment with the reason.

import type * as z from 'zod';
import type { AlarmSuggestion, MonitoredTarget } from '../../aws/discover-alarms.ts';
import type { CallerIdentity } from '../../aws/discover-caller.ts';
import { encodeLine, toPrintable } from '../../common/escape.ts';
import { serviceSchema } from '../../core/model/policy.ts';
import { fleetSettingsSchema, stormSchema } from '../../core/model/settings.ts';
import { TARGET_DEFINITIONS, type TargetKind } from '../../targets/definitions.ts';
import { createNameAllocator } from './init-names.ts';

export interface DraftEntry {
  readonly name: string;
  readonly kind: TargetKind;
  readonly alarms: number;
  /** Alarms that are listed only as comments. */
  readonly commentedAlarmCount: number;
  /** The reason that the entry is commented out, if it is. */
  readonly exclusionReason: string | undefined;
  readonly lines: readonly string[];
}

export interface ConfigDraft {
  readonly text: string;
  readonly entries: readonly DraftEntry[];
  readonly hasOperator: boolean;
}

const PLAIN_SCALAR_PATTERN = /^(?!(?:true|false|null|yes|no|on|off|y|n)$)[a-z/][\w./-]*$/i;

/** A JSON string is valid YAML, and is always a single line. */
const formatScalar = (text: string): string => (PLAIN_SCALAR_PATTERN.test(text) ? text : encodeLine(text));
const formatComment = (text: string): string => `# ${toPrintable(text)}`;
const indentLine = (line: string): string => line && `  ${line}`;
const compareNames = (a: { name: string }, b: { name: string }): number =>
  Number(a.name > b.name) - Number(a.name < b.name);

function formatFlowMap(fields: Record<string, string>): string {
  const pairs = Object.entries(fields).map(([key, value]) => `${key}: ${formatScalar(value)}`);
  return `{ ${pairs.join(', ')} }`;
}

/** A key with only comments under it would parse as null, so it is commented out unless `isUsed`. */
function formatSection(key: string, isUsed: boolean, lines: readonly string[]): string[] {
  return [isUsed ? `${key}:` : `# ${key}:`, ...lines.map(indentLine)];
}

function formatList(
  key: 'alarms' | 'logGroups',
  suggestions: readonly AlarmSuggestion[],
): { used: string[]; lines: string[] } {
  const used: string[] = [];
  const lines = suggestions.map(({ name, doubt }) => {
    const reason = doubt ?? getValidationError(serviceSchema.shape[key].safeParse([...used, name]));
    if (reason) return `# - ${formatScalar(name)}  ${formatComment(reason)}`;
    used.push(name);
    return `- ${formatScalar(name)}`;
  });
  return { used, lines: lines.length > 0 ? formatSection(key, used.length > 0, lines) : [] };
}

function getValidationError({ error }: z.ZodSafeParseResult<unknown>): string | undefined {
  const issue = error?.issues[0];
  return issue?.code === 'too_big' && issue.origin === 'array' ? `over the limit of ${issue.maximum}` : issue?.message;
}

function buildEntry(name: string, service: MonitoredTarget): DraftEntry {
  const { kind, ...address } = service.target;
  const controller = service.externalController;
  const alarms = formatList('alarms', service.alarms.toSorted(compareNames));
  const groups = service.logGroups.map((group) => ({ name: group }));
  const exclusionReason = getValidationError(serviceSchema.safeParse({ [kind]: address, alarms: alarms.used }));
  const body = [
    ...(controller
      ? [formatComment(`Its deployment controller is ${controller}: the gate can watch it and page, but not heal it.`)]
      : []),
    `${kind}: ${formatFlowMap(address)}`,
    'mode: shadow',
    ...(!TARGET_DEFINITIONS[kind].requiresAlarm && alarms.used.length === 0
      ? ['# With no alarm, only a new release that crashes is healed.']
      : []),
    ...alarms.lines,
    ...formatList('logGroups', groups).lines,
  ];
  const lines = formatSection(formatScalar(name), true, body);
  return {
    name,
    kind,
    alarms: alarms.used.length,
    commentedAlarmCount: service.alarms.length - alarms.used.length,
    exclusionReason,
    lines: exclusionReason
      ? [formatComment(`Left out: ${exclusionReason}.`), ...lines.map((line) => `# ${line}`)]
      : lines,
  };
}

/** Returns `undefined` for the root user and federated users, which `proposers` cannot list. */
function buildOperator(arn: string): Record<string, string> | undefined {
  const permissionSet = /:assumed-role\/AWSReservedSSO_([^/]+)_[0-9a-f]{16}\//.exec(arn)?.[1];
  const principal = arn.replace(':sts::', ':iam::').replace(/:assumed-role\/([^/]+)\/.*/, ':role/$1');
  const operator = { ...(permissionSet ? { permissionSet } : { principal }), role: 'operator' };
  return fleetSettingsSchema.safeParse({ proposers: { operator } }).success ? operator : undefined;
}

export function draftConfig(
  services: readonly MonitoredTarget[],
  { account, arn }: CallerIdentity,
  region: string,
): ConfigDraft {
  const allocateName = createNameAllocator(services);
  const entries = services.map((service) => buildEntry(allocateName(service), service)).sort(compareNames);
  const operator = buildOperator(arn);
  const example = { principal: `arn:aws:iam::${account}:role/OnCall`, role: 'operator' };
  const storm = stormSchema.parse({});
  const lines = [
    '# yaml-language-server: $schema=./node_modules/healgate/dist/healgate.schema.json',
    formatComment(`Written by \`healgate init\` from account ${account} in ${region}.`),
    '',
    '# Once this many services have had the same action within the window, the next needs a person.',
    `storm: { services: ${storm.services}, window: ${storm.window} }`,
    '',
    '# Who may use the gate. The roles are viewer, deployer, agent and operator.',
    ...formatSection('proposers', Boolean(operator), [
      operator ? `operator: ${formatFlowMap(operator)}` : formatComment(`operator: ${formatFlowMap(example)}`),
    ]),
    '',
    '# In `mode: shadow` the gate decides, records and notifies, but never acts. Once you agree with',
    '# its decisions on a service, set `mode: enforce` there.',
    '#',
    '# Any listed alarm that fires opens an incident, so keep only those that mean "this service is failing".',
    "# Autoscaling's alarms are left out. Add composite, log and query alarms yourself: they name no service.",
    ...formatSection(
      'services',
      entries.some(({ exclusionReason }) => !exclusionReason),
      entries.flatMap((entry, index) => (index === 0 ? entry.lines : ['', ...entry.lines])),
    ),
  ];
  return { text: `${lines.join('\n')}\n`, entries, hasOperator: Boolean(operator) };
}
