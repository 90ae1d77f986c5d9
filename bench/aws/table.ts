// DynamoDB handlers, backed by a simulated store.
import type {
  AttributeValue,
  GetItemInput,
  QueryInput,
  TransactWriteItemsInput,
  UpdateItemInput,
} from '@aws-sdk/client-dynamodb';
import { PARTITION } from '../../lib/core/model/resource-names.ts';
import type { StateItem } from '../../lib/healing/ports.ts';
import type { MemoryStore } from '../../lib/sim/store.ts';
import { sumBy } from '../collections.ts';
import type { AwsHandlers } from './server.ts';

type Attributes = Record<string, AttributeValue>;

const WRITE_UNIT_BYTES = 1024;
const READ_UNIT_BYTES = 4096;
const MAX_PAGE_BYTES = 1024 ** 2;
const FORMAT_ATTRIBUTE = { v: { N: '1' } };

const getJsonSize = (value: unknown) => JSON.stringify(value ?? '').length;

/** Returns the string or number attribute `name` as text. Throws if it is absent. */
function getScalar(attributes: Attributes | undefined, name: string): string {
  const value = attributes?.[name]?.S ?? attributes?.[name]?.N;
  if (value === undefined) throw new Error(`Attribute ${name} is missing from ${JSON.stringify(attributes)}.`);
  return value;
}

function toAttributes({ name, version, state, seq, hash, archived, unsent }: StateItem): Attributes {
  const numbers = Object.entries({ version, seq, archived }).map(([key, value]) => [key, { N: String(value) }]);
  return {
    ...FORMAT_ATTRIBUTE,
    sk: { S: name },
    state: { S: state },
    hash: { S: hash },
    ...Object.fromEntries(numbers),
    ...(unsent.length > 0 && { unsent: { NS: unsent.map(String) } }),
  };
}

/** Sets each call's capacity units from the size of the items' JSON, which slightly exceeds DynamoDB's item size. */
export function createTableHandlers(store: MemoryStore): AwsHandlers {
  async function queryItems(values: Attributes | undefined): Promise<Attributes[]> {
    const [partitionKey, sortKey] = [getScalar(values, ':pk'), values?.[':sk']?.S];
    if (partitionKey === PARTITION.state)
      return (await store.list()).filter(({ name }) => !sortKey || name === sortKey).map(toAttributes);
    const [firstSeq, lastSeq] = [Number(getScalar(values, ':first')), Number(getScalar(values, ':last'))];
    const records = await store.readRecords(partitionKey.slice(PARTITION.record.length), firstSeq, lastSeq);
    return records.map(({ seq, line }) => ({ ...FORMAT_ATTRIBUTE, sk: { S: String(seq) }, line: { S: line } }));
  }
  return {
    async GetItem({ Key }: GetItemInput, call) {
      const partitionKey = getScalar(Key, 'pk');
      const item = partitionKey === PARTITION.state ? await store.read(getScalar(Key, 'sk')) : undefined;
      const result = await store.readExecutionResult(partitionKey.slice(PARTITION.order.length));
      const Item = item ? toAttributes(item) : result && { ...FORMAT_ATTRIBUTE, report: { S: JSON.stringify(result) } };
      call.readUnits = Math.ceil(getJsonSize(Item) / READ_UNIT_BYTES);
      return { Item };
    },
    async Query({ ExpressionAttributeValues: values, ExclusiveStartKey: startKey }: QueryInput, call) {
      const offset = Number(startKey?.sk?.S ?? 0);
      const remainingItems = (await queryItems(values)).slice(offset);
      let byteCount = 0;
      const Items = remainingItems.filter((item) => {
        byteCount += getJsonSize(item);
        return byteCount <= MAX_PAGE_BYTES;
      });
      call.readUnits = Math.ceil(getJsonSize(Items) / READ_UNIT_BYTES);
      const lastKey = { sk: { S: String(offset + Items.length) } };
      return { Items, LastEvaluatedKey: Items.length < remainingItems.length ? lastKey : undefined };
    },
    async TransactWriteItems({ TransactItems: items = [] }: TransactWriteItemsInput, call) {
      const writtenItems = items.map(({ Put, Update }) => Put?.Item ?? Update?.ExpressionAttributeValues);
      call.writeUnits = sumBy(writtenItems, (item) => 2 * Math.ceil(getJsonSize(item) / WRITE_UNIT_BYTES));
      const putItems = items.flatMap(({ Put }) => (Put?.Item ? [Put.Item] : []));
      const writes = items
        .flatMap(({ Update }) => Update ?? [])
        .map(({ Key, ExpressionAttributeValues: values }) => ({
          name: getScalar(Key, 'sk'),
          expectedVersion: Number(getScalar(values, ':version')) - 1,
          state: getScalar(values, ':state'),
          seq: Number(getScalar(values, ':seq')),
          hash: getScalar(values, ':hash'),
          records: putItems
            .filter((item) => getScalar(item, 'pk') === PARTITION.record + getScalar(Key, 'sk'))
            .map((item) => ({
              seq: Number(getScalar(item, 'sk')),
              line: getScalar(item, 'line'),
              notice: item.notice?.S,
            })),
        }));
      const requestItem = putItems.find((item) => item.order);
      const evidenceItem = putItems.find((item) => item.text);
      const isCommitted = await store.commit({
        writes,
        actionRequest: requestItem && JSON.parse(getScalar(requestItem, 'order')),
        evidence: evidenceItem && {
          id: getScalar(evidenceItem, 'pk').slice(PARTITION.evidence.length),
          text: getScalar(evidenceItem, 'text'),
          expiresAt: 1000 * Number(getScalar(evidenceItem, 'ttl')),
        },
      });
      if (isCommitted) return {};
      return { __type: 'TransactionCanceledException', CancellationReasons: [{ Code: 'ConditionalCheckFailed' }] };
    },
    async UpdateItem({ Key, ExpressionAttributeValues: values = {} }: UpdateItemInput, call) {
      const [partitionKey, sortKey] = [getScalar(Key, 'pk'), getScalar(Key, 'sk')];
      const requestId = partitionKey.slice(PARTITION.order.length);
      const item = partitionKey === PARTITION.state ? store.items.get(sortKey) : store.actionRequests.get(requestId);
      call.writeUnits = Math.ceil(getJsonSize(item) / WRITE_UNIT_BYTES);
      if (values[':caller']) {
        const request = await store.claim(requestId, getScalar(values, ':caller'));
        if (!request) return { __type: 'ConditionalCheckFailedException' };
        return { Attributes: { ...FORMAT_ATTRIBUTE, order: { S: JSON.stringify(request) } } };
      }
      if (values[':one'])
        return { Attributes: { calls: { N: String(await store.incrementCounter(partitionKey, Number(sortKey))) } } };
      if (values[':report']) await store.saveResult(requestId, JSON.parse(getScalar(values, ':report')));
      else if (values[':seq']?.N) await store.markArchived(sortKey, Number(values[':seq'].N));
      else await store.markSent(sortKey, Number(values[':seq']?.NS?.[0]));
      return {};
    },
  };
}
