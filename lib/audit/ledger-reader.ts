// Reads every object version in the ledger bucket, and the chain heads in the table.

import { DynamoDBClient, paginateQuery } from '@aws-sdk/client-dynamodb';
import {
  GetObjectCommand,
  ListObjectVersionsCommand,
  type ListObjectVersionsOutput,
  S3Client,
} from '@aws-sdk/client-s3';
import { itemSchema } from '../aws/store.ts';
import { decodeItem } from '../aws/table.ts';
import { LEDGER_PREFIX, PARTITION } from '../core/model/resource-names.ts';
import type { StateItem } from '../healing/ports.ts';
import { CLIENT_CONFIG } from '../sdk/clients.ts';
import { collectPages } from '../sdk/responses.ts';

export interface ObjectHistory {
  readonly key: string;
  versions: number;
  deleted: boolean;
  /** The version that was written first. */
  original?: { readonly id: string | undefined; readonly size: number };
}

export class LedgerReader {
  readonly #s3 = new S3Client(CLIENT_CONFIG);
  readonly #dynamo = new DynamoDBClient(CLIENT_CONFIG);
  readonly #bucket: string;
  readonly #table: string;

  constructor(bucket: string, table: string) {
    this.#bucket = bucket;
    this.#table = table;
  }

  /** Returns the state item of `name`, or of every chain. Throws on an invalid item, which the gate would skip. */
  async readStateItems(name?: string): Promise<StateItem[]> {
    const input = {
      TableName: this.#table,
      ConsistentRead: true,
      KeyConditionExpression: name ? 'pk = :pk AND sk = :sk' : 'pk = :pk',
      ExpressionAttributeValues: { ':pk': { S: PARTITION.state }, ...(name && { ':sk': { S: name } }) },
    };
    const rawItems = await collectPages(paginateQuery({ client: this.#dynamo }, input), (page) => page.Items);
    return rawItems.map((item) => decodeItem(itemSchema, item));
  }

  /** Lists the common prefixes and the object keys directly under `LEDGER_PREFIX`. */
  async listRoot(): Promise<{ prefixes: string[]; keys: string[] }> {
    const [prefixes, keys] = [new Set<string>(), new Set<string>()];
    const pages = this.#listVersionPages(LEDGER_PREFIX, '/');
    for await (const { CommonPrefixes = [], Versions = [], DeleteMarkers = [] } of pages) {
      for (const { Prefix = '' } of CommonPrefixes) prefixes.add(Prefix.slice(LEDGER_PREFIX.length, -1));
      for (const { Key = '' } of [...Versions, ...DeleteMarkers]) keys.add(Key);
    }
    return { prefixes: [...prefixes], keys: [...keys] };
  }

  /** Yields the object histories of chain `name` in key order, one page at a time. */
  async *listHistories(name: string): AsyncGenerator<ObjectHistory[]> {
    const pending = new Map<string, ObjectHistory>();
    const getHistory = (key = ''): ObjectHistory => pending.getOrInsert(key, { key, versions: 0, deleted: false });
    for await (const page of this.#listVersionPages(`${LEDGER_PREFIX}${name}/`)) {
      for (const { Key } of page.DeleteMarkers ?? []) getHistory(Key).deleted = true;
      // S3 lists a key's versions newest first.
      for (const { Key, VersionId, Size = 0 } of page.Versions ?? []) {
        const history = getHistory(Key);
        history.versions += 1;
        history.original = { id: VersionId, size: Size };
      }
      // The key at which a page ends may have more versions on the next.
      const complete = [...pending.values()].filter(({ key }) => !page.IsTruncated || key !== page.NextKeyMarker);
      for (const { key } of complete) pending.delete(key);
      yield complete.sort((a, b) => (a.key < b.key ? -1 : 1));
    }
  }

  async readObject(key: string, version: string | undefined): Promise<Buffer> {
    const { Body } = await this.#s3.send(new GetObjectCommand({ Bucket: this.#bucket, Key: key, VersionId: version }));
    return Buffer.from((await Body?.transformToByteArray()) ?? []);
  }

  /** The SDK has no paginator for this call. */
  async *#listVersionPages(Prefix: string, Delimiter?: string): AsyncGenerator<ListObjectVersionsOutput> {
    let page: ListObjectVersionsOutput | undefined;
    do {
      const markers = { KeyMarker: page?.NextKeyMarker, VersionIdMarker: page?.NextVersionIdMarker || undefined };
      page = await this.#s3.send(
        new ListObjectVersionsCommand({ Bucket: this.#bucket, Prefix, Delimiter, ...markers }),
      );
      yield page;
    } while (page.IsTruncated);
  }
}
