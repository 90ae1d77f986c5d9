import { isUtf8 } from 'node:buffer';
import pLimit, { type LimitFunction } from 'p-limit';
import pMap from 'p-map';
import { type Account, throwAccountError } from '../client/account.ts';
import { MAX_JSON_BYTES, TOO_LONG_MESSAGE } from '../common/json.ts';
import { LEDGER_PREFIX } from '../core/model/resource-names.ts';
import type { Ledger, RecordError } from './ledger.ts';
import { LedgerReader, type ObjectHistory } from './ledger-reader.ts';
import { createReadAhead } from './read-ahead.ts';

/** Each record is one S3 object. `concurrency` stays below the SDK's pool of 50 sockets. */
const READ_OPTIONS = { concurrency: 32 };
/** Most chains are too short to saturate `READ_OPTIONS.concurrency` alone. */
const PREFETCH_CHAIN_COUNT = 15;
/** A chain's name becomes a file name in an export. */
const CHAIN_NAME_PATTERN = /^\w[\w-]{0,63}$/;
const UNEXPECTED_KEY_MESSAGE = 'is a stray key, which the gate did not write';

/** Reads the object's original version, and reports later versions and delete markers. */
async function readRecord(
  reader: LedgerReader,
  name: string,
  history: ObjectHistory,
): Promise<(string | RecordError)[]> {
  const { key, versions, deleted, original } = history;
  const seq = Number(/^(\d{12})\.jsonl$/.exec(key.slice(`${LEDGER_PREFIX}${name}/`.length))?.[1]);
  if (!seq) return [{ seq: null, what: `${JSON.stringify(key)} ${UNEXPECTED_KEY_MESSAGE}` }];
  const errors: RecordError[] = [];
  if (deleted) errors.push({ seq, what: 'has a delete marker: someone tried to remove it' });
  if (versions > 1) errors.push({ seq, what: `has ${versions} versions: someone wrote over it` });
  if (!original) return errors;
  if (original.size > MAX_JSON_BYTES + 1) return [...errors, { seq, what: TOO_LONG_MESSAGE }];
  const bytes = await reader.readObject(key, original.id);
  const isLine = bytes.length > 0 && bytes.indexOf('\n') === bytes.length - 1 && isUtf8(bytes);
  if (!isLine) return [...errors, { seq, what: 'is not one line of UTF-8', bytes }];
  return [...errors, bytes.toString('utf8', 0, bytes.length - 1)];
}

async function* readChainLines(
  reader: LedgerReader,
  name: string,
  limit: LimitFunction,
): AsyncGenerator<(string | RecordError)[]> {
  try {
    for await (const page of reader.listHistories(name)) {
      const records = await pMap(page, (history) => limit(readRecord, reader, name, history), READ_OPTIONS);
      yield records.flat();
    }
  } catch (error) {
    throwAccountError(error);
  }
}

/** Uses the caller's credentials, so that verification does not depend on the gate. */
export async function openS3Ledger(account: Account): Promise<Ledger> {
  const { bucket, table } = await account.getAddresses();
  const reader = new LedgerReader(bucket, table);
  // Read the heads first, so that every record up to `archived` is in the S3 listings that follow.
  const heads = new Map((await reader.readStateItems().catch(throwAccountError)).map((item) => [item.name, item]));
  const { prefixes, keys } = await reader.listRoot().catch(throwAccountError);
  const names = [...new Set([...heads.keys(), ...prefixes])].sort();
  const { chains = [], invalid = [] } = Object.groupBy(names, (name) =>
    CHAIN_NAME_PATTERN.test(name) ? 'chains' : 'invalid',
  );
  const unexpectedKeys = [...keys, ...invalid.map((name) => `${LEDGER_PREFIX}${name}/`)];
  const limit = pLimit(READ_OPTIONS.concurrency);
  const openChain = createReadAhead(
    chains.map((name) => () => readChainLines(reader, name, limit)),
    PREFETCH_CHAIN_COUNT,
  );
  return {
    headSource: 'the table',
    faults: unexpectedKeys.map((key) => ({ service: key, seq: null, what: UNEXPECTED_KEY_MESSAGE })),
    chains: chains.map((name, index) => ({
      name,
      head: heads.get(name),
      lines: () => openChain(index),
      readLatestHead: async () => (await reader.readStateItems(name).catch(throwAccountError))[0],
    })),
  };
}
