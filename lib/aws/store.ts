import {
  DynamoDBClient,
  GetItemCommand,
  paginateQuery,
  TransactionCanceledException,
  type TransactWriteItem,
  TransactWriteItemsCommand,
  UpdateItemCommand,
} from '@aws-sdk/client-dynamodb';
import * as z from 'zod';
import { DAY_MS, SECOND_MS } from '../common/duration.ts';
import { PARTITION } from '../core/model/resource-names.ts';
import type { Commit, InvalidItem, StateItem, StateWrite, Store, StoredRecord } from '../healing/ports.ts';
import { CLIENT_CONFIG } from '../sdk/clients.ts';
import { collectPages, ignoreErrors } from '../sdk/responses.ts';
import {
  type Attributes,
  CONDITION_FAILED,
  decodeItem,
  getActionRequestKey,
  getEvidenceKey,
  getRateKey,
  getRecordKey,
  getStateKey,
  ITEM_FORMAT,
  padSeq,
  storedSchema,
  textAttribute,
  toAttributes,
} from './table.ts';

const ACTION_REQUEST_RETENTION_MS = 7 * DAY_MS;
const CONDITION_FAILED_CODE = 'ConditionalCheckFailed';

const digitsSchema = z.string().regex(/^\d+$/, 'must be a whole number').transform(Number);
const countAttribute = z.object({ N: digitsSchema }).transform(({ N }) => N);

export const itemSchema = storedSchema
  .extend({
    sk: textAttribute,
    version: countAttribute,
    state: textAttribute.optional(),
    seq: countAttribute,
    hash: textAttribute,
    archived: countAttribute.default(0),
    unsent: z.object({ NS: z.array(digitsSchema) }).optional(),
  })
  .transform(({ sk, version, state, seq, hash, archived, unsent }): StateItem => {
    return { name: sk, version, state, seq, hash, archived, unsent: unsent?.NS.toSorted((a, b) => a - b) ?? [] };
  });

const recordSchema = storedSchema
  .extend({ sk: textAttribute.pipe(digitsSchema), line: textAttribute, notice: textAttribute.optional() })
  .transform(({ sk, line, notice }): StoredRecord => ({ seq: sk, line, ...(notice !== undefined && { notice }) }));

const evidenceItemSchema = storedSchema.extend({ text: textAttribute });
const resultItemSchema = storedSchema.extend({ report: textAttribute.optional() });
const executionResultSchema = z.object({
  result: z.enum(['sent', 'refused', 'doubt', 'deferred']),
  detail: z.string(),
});

function decodeListedItem(item: Attributes): StateItem | InvalidItem {
  try {
    return decodeItem(itemSchema, item);
  } catch (error) {
    return { name: item.sk?.S ?? '', error: error as Error };
  }
}

const toEpochSeconds = (time: number): number => Math.ceil(time / SECOND_MS);

/** A Put would overwrite a `markArchived` or `markSent` update made since the read. */
function buildStateUpdate(
  table: string,
  { name, expectedVersion, state, seq, hash, records }: StateWrite,
): TransactWriteItem {
  const unsent = records.filter(({ notice }) => notice !== undefined).map(({ seq }) => seq);
  const setClause = 'SET v = :v, version = :version, #state = :state, seq = :seq, #hash = :hash';
  const exists = expectedVersion > 0;
  return {
    Update: {
      TableName: table,
      Key: getStateKey(name),
      UpdateExpression: unsent.length > 0 ? `${setClause} ADD unsent :unsent` : setClause,
      ConditionExpression: exists ? 'v = :v AND version = :expected' : 'attribute_not_exists(pk)',
      ExpressionAttributeNames: { '#state': 'state', '#hash': 'hash' },
      ExpressionAttributeValues: {
        ':v': ITEM_FORMAT,
        ...toAttributes({ ':version': expectedVersion + 1, ':state': state, ':seq': seq, ':hash': hash }),
        ...(exists && toAttributes({ ':expected': expectedVersion })),
        ...(unsent.length > 0 && toAttributes({ ':unsent': new Set(unsent) })),
      },
    },
  };
}

/** The state updates come first, because `CancellationReasons` is matched to the items by index. */
function buildTransaction(table: string, { writes, actionRequest, evidence }: Commit): TransactWriteItem[] {
  const newItems: Attributes[] = writes.flatMap(({ name, records }) =>
    records.map(({ seq, line, notice }) => ({ ...getRecordKey(name, seq), ...toAttributes({ line, notice }) })),
  );
  if (actionRequest) {
    const ttl = toEpochSeconds(actionRequest.expiresAt + ACTION_REQUEST_RETENTION_MS);
    newItems.push({
      ...getActionRequestKey(actionRequest.id),
      ...toAttributes({ order: JSON.stringify(actionRequest), ttl }),
    });
  }
  if (evidence) {
    const ttl = toEpochSeconds(evidence.expiresAt);
    newItems.push({ ...getEvidenceKey(evidence.id), ...toAttributes({ text: evidence.text, ttl }) });
  }
  return [
    ...writes.map((write) => buildStateUpdate(table, write)),
    ...newItems.map((item) => ({
      Put: { TableName: table, Item: { ...item, v: ITEM_FORMAT }, ConditionExpression: 'attribute_not_exists(pk)' },
    })),
  ];
}

function getCancellationCodes(error: unknown): string[] {
  if (!(error instanceof TransactionCanceledException)) return [];
  return error.CancellationReasons?.map(({ Code }) => Code ?? 'None') ?? [];
}

export function createDynamoStore(table: string): Store {
  const client = new DynamoDBClient(CLIENT_CONFIG);

  async function getItem(key: Attributes): Promise<Attributes | undefined> {
    return (await client.send(new GetItemCommand({ TableName: table, Key: key, ConsistentRead: true }))).Item;
  }

  function queryItems(condition: string, values: object): Promise<Attributes[]> {
    const input = { KeyConditionExpression: condition, ExpressionAttributeValues: toAttributes(values) };
    const pages = paginateQuery({ client }, { ...input, TableName: table, ConsistentRead: true });
    return collectPages(pages, (page) => page.Items);
  }

  async function updateStateItem(name: string, update: string, condition: string, values: object): Promise<void> {
    const command = new UpdateItemCommand({
      TableName: table,
      Key: getStateKey(name),
      UpdateExpression: update,
      ConditionExpression: condition,
      ExpressionAttributeValues: toAttributes(values),
    });
    await ignoreErrors(client.send(command), CONDITION_FAILED);
  }

  return {
    async read(name) {
      const item = await getItem(getStateKey(name));
      return item && decodeItem(itemSchema, item);
    },

    async list() {
      return (await queryItems('pk = :pk', { ':pk': PARTITION.state })).map(decodeListedItem);
    },

    async readExecutionResult(decisionId) {
      const item = await getItem(getActionRequestKey(decisionId));
      const resultJson = item && decodeItem(resultItemSchema, item).report;
      return resultJson === undefined ? undefined : executionResultSchema.parse(JSON.parse(resultJson));
    },

    async readEvidence(id) {
      const item = await getItem(getEvidenceKey(id));
      return item && decodeItem(evidenceItemSchema, item).text;
    },

    async commit(commit) {
      const items = buildTransaction(table, commit);
      const isVersionConflict = (error: unknown): boolean =>
        getCancellationCodes(error).slice(0, commit.writes.length).includes(CONDITION_FAILED_CODE);
      try {
        // The SDK sends one `ClientRequestToken` with every attempt, so a retry after a timeout is not applied twice.
        await client.send(new TransactWriteItemsCommand({ TransactItems: items }));
        return true;
      } catch (error) {
        if (isVersionConflict(error)) return false;
        // A retry cannot fix an existing record, so this must not be reported as a version conflict.
        const existingItem = items[getCancellationCodes(error).indexOf(CONDITION_FAILED_CODE)]?.Put?.Item;
        if (!existingItem) throw error;
        const itemKey = `${existingItem.pk?.S} ${existingItem.sk?.S}`;
        throw new Error(`${itemKey} already exists: the service's item was deleted or set back`, { cause: error });
      }
    },

    async readRecords(name, first, last) {
      // DynamoDB rejects a BETWEEN whose lower bound exceeds its upper bound.
      if (first > last) return [];
      const values = { ':pk': PARTITION.record + name, ':first': padSeq(first), ':last': padSeq(last) };
      const items = await queryItems('pk = :pk AND sk BETWEEN :first AND :last', values);
      return items.map((item) => decodeItem(recordSchema, item));
    },

    markArchived(name, seq) {
      const condition = 'attribute_exists(pk) AND (attribute_not_exists(archived) OR archived < :seq)';
      return updateStateItem(name, 'SET archived = :seq', condition, { ':seq': seq });
    },

    async incrementCounter(key, windowEnd) {
      const { Attributes } = await client.send(
        new UpdateItemCommand({
          TableName: table,
          Key: getRateKey(key, windowEnd),
          UpdateExpression: 'SET v = :v, #ttl = :ttl ADD calls :one',
          ExpressionAttributeNames: { '#ttl': 'ttl' },
          ExpressionAttributeValues: {
            ':v': ITEM_FORMAT,
            ...toAttributes({ ':ttl': toEpochSeconds(windowEnd), ':one': 1 }),
          },
          ReturnValues: 'UPDATED_NEW',
        }),
      );
      return countAttribute.parse(Attributes?.calls);
    },

    markSent(name, seq) {
      return updateStateItem(name, 'DELETE unsent :seq', 'attribute_exists(pk)', { ':seq': new Set([seq]) });
    },
  };
}
