// What earlier releases stored. These fixtures are never edited: a new format gets its own directory.

import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { createActionRequestStore } from '../../lib/aws/action-requests.ts';
import { createDynamoStore } from '../../lib/aws/store.ts';
import {
  parseFleet,
  parsePolicy,
  parseSettings,
  parseState,
  parseStoredJson,
} from '../../lib/core/model/deserialize.ts';
import { evidenceSchema } from '../../lib/core/model/diagnosis.ts';
import { noticeSchema } from '../../lib/core/model/notice.ts';
import { recordSchema } from '../../lib/core/model/record.ts';
import { runHealgate } from '../cli/healgate.ts';
import { startCannedAws } from './canned-aws.ts';

const readLines = (path) => readFileSync(path, 'utf8').trimEnd().split('\n');
const expectLosslessParse = (parsed, text) => expect(parsed).toMatchObject(JSON.parse(text));

/** Maps each format 1 key to its format 2 name, or to `null` if no single format 2 field has its value. */
const RENAMED_KEYS = {
  state: {
    recent: 'recentActions',
    blind: 'observationError',
    rolledBack: 'rolledBackReleases',
    restarts: 'restartTimes',
    escalatedAt: 'lastPagedAt',
    confirmations: 'approvalRequests',
    candidatesSince: null,
    hold: null,
  },
  live: {
    arrivedAt: 'earliestDeployedAt',
    exits: 'failedTaskIds',
    undid: 'rolledBackFrom',
    idle: 'noTraffic',
    replaced: 'previousDeploymentId',
    seenAt: 'firstObservedAt',
    ours: 'startedByGate',
    dormant: 'scaledToZero',
    waking: 'warmingUp',
    obstacle: null,
  },
  confirmed: { standing: 'availability', lifted: null },
  incident: {
    troubleAt: 'lastFailureAt',
    restarts: 'restartCount',
    lost: 'failedActionCount',
    asked: 'closedApprovalKeys',
    told: 'notified',
    progressAt: null,
    flapping: null,
    resumed: null,
    escalation: null,
  },
};

function renameKeys(object, newKeys) {
  const entries = Object.entries(object).filter(([key]) => newKeys[key] !== null);
  return Object.fromEntries(entries.map(([key, value]) => [newKeys[key] ?? key, value]));
}

/** The format 2 fields that a service's or the fleet's format 1 state determines. */
function convertFormat1State(stored) {
  const { live, confirmed, incident, hold } = stored;
  const expected = { ...renameKeys(stored, RENAMED_KEYS.state), v: 2 };
  if (!confirmed) return expected;
  const holds = [hold, ...confirmed.map(({ lifted }) => lifted)].filter(Boolean).toReversed();
  return {
    ...expected,
    live: live && {
      ...renameKeys(live, RENAMED_KEYS.live),
      blockedActions: live.obstacle ? { restart: live.obstacle, rollback: live.obstacle } : {},
    },
    confirmed: confirmed.map((release) => renameKeys(release, RENAMED_KEYS.confirmed)),
    rollbackHolds: holds.map(({ by, reason, release }) => ({
      by,
      reason,
      releases: expect.arrayContaining([release]),
    })),
    incident: incident && {
      ...renameKeys(incident, RENAMED_KEYS.incident),
      escalationCause: incident.escalation?.cause ?? null,
      page: incident.escalation && { at: incident.escalation.pagedAt },
    },
  };
}

describe.each(readdirSync('test/fixtures').filter((name) => name.startsWith('format-')))('%s', (format) => {
  const directory = `test/fixtures/${format}`;

  it('has a ledger that parses without loss, verifies and replays', () => {
    const chains = readdirSync(`${directory}/ledger`).filter((file) => file.endsWith('.jsonl'));
    for (const line of chains.flatMap((file) => readLines(`${directory}/ledger/${file}`)))
      expectLosslessParse(parseStoredJson(recordSchema, line, 'a record'), line);
    for (const job of ['verify', 'replay']) expect(runHealgate(['ledger', job, `${directory}/ledger`]).status).toBe(0);
  });

  it('has parameters that parse without loss', () => {
    for (const [name, text] of Object.entries(JSON.parse(readFileSync(`${directory}/parameters.json`, 'utf8'))))
      expectLosslessParse(
        name.endsWith('/settings') ? parseSettings(text) : parsePolicy(name.split('/').at(-1), text),
        text,
      );
  });

  it('has items that the adapters parse without loss', async () => {
    const items = readLines(`${directory}/table.jsonl`).map((line) => JSON.parse(line));
    const filterByPrefix = (prefix) => items.filter(({ pk }) => pk.S.startsWith(prefix));
    const findItem = ({ Key }) => items.find(({ pk, sk }) => pk.S === Key.pk.S && sk.S === Key.sk.S);
    await startCannedAws({
      Query: ({ ExpressionAttributeValues }) => ({ Items: filterByPrefix(ExpressionAttributeValues[':pk'].S) }),
      GetItem: (input) => ({ Item: findItem(input) }),
      UpdateItem: (input) => ({ Attributes: findItem(input) }),
    });
    const store = createDynamoStore('table');
    const getItemId = ({ pk }) => pk.S.split('#')[1];

    const listed = await store.list();
    expect(listed).toHaveLength(filterByPrefix('STATE').length);
    for (const { name, state } of listed) {
      const stored = JSON.parse(state);
      const parsed = name === '_fleet' ? parseFleet(state) : parseState(name, state);
      expect(parsed).toMatchObject(stored.v === 1 ? convertFormat1State(stored) : stored);
    }
    const notices = (await store.readRecords('search', 1, 100)).flatMap(({ notice }) => notice ?? []);
    expect(notices).not.toEqual([]);
    for (const notice of notices) expectLosslessParse(parseStoredJson(noticeSchema, notice, 'a notice'), notice);
    const [[order], [evidence]] = [filterByPrefix('ORDER#'), filterByPrefix('EVIDENCE#')];
    expectLosslessParse(await createActionRequestStore('table').claim(getItemId(order), 'a'), order.order.S);
    expectLosslessParse(
      parseStoredJson(evidenceSchema, await store.readEvidence(getItemId(evidence)), 'evidence'),
      evidence.text.S,
    );
  });

  it('has an action request whose result the store returns', async () => {
    const items = readLines(`${directory}/table.jsonl`).map((line) => JSON.parse(line));
    const order = items.find(({ pk }) => pk.S.startsWith('ORDER#'));
    await startCannedAws({ GetItem: () => ({ Item: order }) });
    expectLosslessParse(await createDynamoStore('table').readExecutionResult(order.pk.S.split('#')[1]), order.report.S);
  });
});
