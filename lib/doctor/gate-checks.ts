// The checks of the gate itself, as in the table of docs/doctor.md.

import pMap from 'p-map';
import * as z from 'zod';
import { formatDuration, MINUTE_MS } from '../common/duration.ts';
import { parseBoundedJson } from '../common/json.ts';
import type { Addresses } from '../core/model/addresses.ts';
import { InvalidStoredDataError, parseFleet, parseSettings, parseStoredJson } from '../core/model/deserialize.ts';
import { FORMAT_1_POLICY_KEYS, listKeyPaths } from '../core/model/policy-keys.ts';
import { FLEET, GATE_PARAMETER, POLICY_PATH, SETTINGS_PARAMETER } from '../core/model/resource-names.ts';
import { isValidItem } from '../healing/items.ts';
import type { StateItem } from '../healing/ports.ts';
import { FAN_OUT_OPTIONS } from '../sdk/clients.ts';
import {
  type Check,
  type CheckResult,
  findMissingNames,
  formatActivePause,
  getParseErrorMessage,
  isSilenced,
} from './check.ts';
import type { GateFacts } from './facts.ts';

/** Five sweep intervals. Each sweep emits its metric and retries the archive. */
const MAX_LAG_MS = 5 * MINUTE_MS;

function requireAddress<Key extends keyof Addresses>(addresses: Addresses, key: Key): NonNullable<Addresses[Key]> {
  const value = addresses[key];
  if (value === undefined)
    throw new InvalidStoredDataError(`${GATE_PARAMETER} has no \`${key}\`: deploy the gate again`);
  return value;
}

async function checkSubscribers({ inspection }: GateFacts, topic: string): Promise<CheckResult> {
  const { confirmed, pending } = await inspection.countSubscriptions(topic);
  return confirmed === 0 && `${topic}${pending > 0 ? ` (${pending} pending confirmation)` : ''}`;
}

async function checkArchiveLag({ store, clock }: GateFacts, { name, archived, seq }: StateItem): Promise<string[]> {
  if (archived >= seq) return [];
  const [oldest] = await store.readRecords(name, archived + 1, archived + 1);
  if (!oldest) return [`${name}: record ${archived + 1} is not in the table`];
  const { at } = parseStoredJson(z.object({ at: z.iso.datetime() }), oldest.line, `record ${oldest.seq} of ${name}`);
  const ageMs = clock.now() - Date.parse(at);
  return ageMs > MAX_LAG_MS ? [`${name}: ${seq - archived} waiting, for up to ${formatDuration(ageMs)}`] : [];
}

export const GATE_CHECKS: readonly Check<GateFacts>[] = [
  {
    name: 'settings',
    level: 'fail',
    problem: "the fleet's settings or state can't be read, so nothing is healed",
    fix: `Deploy the gate again to restore ${SETTINGS_PARAMETER}. Remove an unreadable \`state\` attribute from the table's item ${FLEET}.`,
    findProblems: async ({ policies, store }) => [
      ...(await getParseErrorMessage(async () => parseSettings(await policies.getSettings()))),
      ...(await getParseErrorMessage(async () => parseFleet((await store.read(FLEET))?.state))),
    ],
  },
  {
    name: 'gate_version',
    level: 'fail',
    problem: 'a policy has a key that the deployed gate does not know, so its service is not healed',
    fix: "Upgrade the gate first: deploy the gate's stack with the healgate release that wrote the policy.",
    async findProblems({ listPolicyTexts, addresses: { policyKeys = FORMAT_1_POLICY_KEYS } }) {
      return [...(await listPolicyTexts())].flatMap(([name, text]) => {
        const unknownKeys = listKeyPaths(parseBoundedJson(text).value).filter((key) => !policyKeys.includes(key));
        return unknownKeys.length > 0 ? `${name}: ${unknownKeys.join(', ')}` : [];
      });
    },
  },
  {
    name: 'sweep',
    level: 'fail',
    problem: 'the sweep is silent',
    fix: "Enable the gate's Sweep rule, and read the triage function's log. A new gate needs a few minutes.",
    async findProblems({ inspection, addresses, clock }) {
      const now = clock.now();
      const sweepCount = await inspection.countSweeps(requireAddress(addresses, 'namespace'), now - MAX_LAG_MS, now);
      return sweepCount === 0 && `none has finished in ${formatDuration(MAX_LAG_MS)}`;
    },
  },
  {
    name: 'page_subscribers',
    level: 'fail',
    problem: 'nobody gets the pages',
    fix: 'Subscribe your pager to the topic, and confirm the subscription.',
    findProblems: (facts) => checkSubscribers(facts, requireAddress(facts.addresses, 'topics').page),
  },
  {
    name: 'notice_subscribers',
    level: 'warn',
    problem: 'nobody gets the notices',
    fix: 'Subscribe a channel or a mailbox to the topic, and confirm the subscription.',
    async findProblems(facts) {
      const { notify, page } = requireAddress(facts.addresses, 'topics');
      return notify !== page && checkSubscribers(facts, notify);
    },
  },
  {
    name: 'dead_letters',
    level: 'fail',
    problem: 'messages are in a dead-letter queue',
    fix: 'Find the cause in the log of the triage or gate function, then purge the queue.',
    async findProblems({ inspection, addresses }) {
      const urls = requireAddress(addresses, 'deadLetters');
      const lengths = await pMap(urls, (url) => inspection.getQueueLength(url), FAN_OUT_OPTIONS);
      return urls.flatMap((url, index) => (lengths[index] === 0 ? [] : `${lengths[index]} in ${url}`));
    },
  },
  {
    name: 'gate_alarms',
    level: 'fail',
    problem: 'an alarm on the gate itself is firing, missing or disabled',
    fix: "Follow a firing alarm's description. Enable a disabled one's actions; deploy the gate again for a missing one.",
    async findProblems({ alarms, addresses }) {
      const names = requireAddress(addresses, 'alarms');
      const found = await alarms.describe(names);
      return [
        ...found.flatMap(({ name, value }) => (value === 'ALARM' ? `${name} is firing` : [])),
        ...found.filter(isSilenced).map(({ name }) => `${name} is disabled`),
        ...findMissingNames(names, found).map((name) => `${name} is missing`),
      ];
    },
  },
  {
    name: 'archive',
    level: 'warn',
    problem: 'records have no locked copy yet',
    fix: 'Search the logs of the gate and api functions for "Delivery failed", and check the ledger bucket\'s policy.',
    async findProblems(facts) {
      const items = (await facts.store.list()).filter(isValidItem);
      return (await pMap(items, (item) => checkArchiveLag(facts, item), FAN_OUT_OPTIONS)).flat();
    },
  },
  {
    name: 'operator',
    level: 'warn',
    problem: 'nobody can approve, pause or resume',
    fix: 'Add a proposer with `role: operator`, and deploy.',
    async findProblems({ policies }) {
      const proposers = Object.values(parseSettings(await policies.getSettings()).proposers);
      return !proposers.some(({ role }) => role === 'operator') && 'no proposer is an operator';
    },
  },
  {
    name: 'fleet_paused',
    level: 'warn',
    problem: 'the fleet is paused',
    fix: 'Run `healgate resume --fleet`.',
    findProblems: async ({ store, clock }) =>
      formatActivePause(parseFleet((await store.read(FLEET))?.state).pause, clock.now()),
  },
  {
    name: 'no_services',
    level: 'warn',
    problem: 'no service is protected',
    fix: 'Call `gate.protect()`, or run `healgate init` and `healgate deploy`.',
    findProblems: async ({ listPolicyTexts }) =>
      (await listPolicyTexts()).size === 0 && `nothing is under ${POLICY_PATH}`,
  },
];
