// Queries ledger records through the gate. Each chain is read backward from its head, in growing pages.

import { MAX_RECORD_COUNT } from '../api/operations.ts';
import { parseResponse } from '../api/parse-response.ts';
import { type LedgerRecord, recordSchema } from '../core/model/record.ts';
import type { Client } from './client.ts';

export interface RecordQuery {
  readonly service?: string | undefined;
  readonly incident?: string | undefined;
  /** `allow`, `confirm` or `deny`; or a decision id, which matches that decision and the records that refer to it. */
  readonly decision?: string | undefined;
  readonly since?: number | undefined;
  readonly until?: number | undefined;
}

export interface FoundRecord {
  readonly line: string;
  readonly record: LedgerRecord;
}

/** The last `seq` read from each chain, by service name. */
export type Cursor = ReadonlyMap<string, number>;

interface QueryResult {
  found: FoundRecord[];
  cursor: Cursor;
}

interface Range {
  readonly service: string;
  readonly first: number;
  readonly last: number;
}

const FIRST_PAGE_SIZE = 5;

const getRecordTime = ({ record }: FoundRecord): number => Date.parse(record.at);
const compareRecords = ({ record: a }: FoundRecord, { record: b }: FoundRecord): number =>
  a.at.localeCompare(b.at) || a.service.localeCompare(b.service) || a.seq - b.seq;

function matchesDecision(record: LedgerRecord, decision: string): boolean {
  if (record.type === 'decision') return [record.decision, record.id, record.approval?.of].includes(decision);
  return 'of' in record && record.of === decision;
}

function matchesQuery(
  found: FoundRecord,
  { incident, decision, since = 0, until = Number.POSITIVE_INFINITY }: RecordQuery,
): boolean {
  const { record } = found;
  const isInTimeRange = getRecordTime(found) >= since && getRecordTime(found) <= until;
  return (
    isInTimeRange && (!incident || record.incident === incident) && (!decision || matchesDecision(record, decision))
  );
}

/** Batches `ranges` into requests of at most `MAX_RECORD_COUNT` records, which no single range may exceed. */
async function readRanges(client: Client, ranges: readonly Range[]): Promise<FoundRecord[][]> {
  const batches: Range[][] = [];
  let remainingCount = 0;
  for (const range of ranges) {
    const recordCount = range.last - range.first + 1;
    if (recordCount > remainingCount) {
      batches.push([]);
      remainingCount = MAX_RECORD_COUNT;
    }
    batches.at(-1)?.push(range);
    remainingCount -= recordCount;
  }
  const pages: string[][] = [];
  for (const batch of batches) pages.push(...(await client('records', { ranges: batch })).lines);
  return pages.map((lines) => lines.map((line) => ({ line, record: parseResponse(recordSchema, line, 'a record') })));
}

async function readHeads(client: Client, { service, incident, decision }: RecordQuery): Promise<Cursor> {
  // Incident ids and decision ids start with the service name.
  const serviceName = service ?? incident?.replace(/-\d{8}T\d{6}Z$/, '') ?? /^(.+)\.\d+$/.exec(decision ?? '')?.[1];
  const heads = (await client('heads', {})).heads.filter(
    (head) => serviceName === undefined || head.service === serviceName,
  );
  if (serviceName !== undefined && heads.length === 0) throw new Error(`the ledger has no chain for ${serviceName}`);
  return new Map(heads.map((head) => [head.service, head.seq]));
}

/** The newest `limit` records that match, oldest first. */
export async function findRecords(client: Client, query: RecordQuery, limit: number): Promise<QueryResult> {
  const cursor = await readHeads(client, query);
  let found: FoundRecord[] = [];
  let unreadChains = [...cursor].map(([service, last]) => ({ service, last }));
  for (let pageSize = unreadChains.length === 1 ? limit : FIRST_PAGE_SIZE; unreadChains.length > 0; pageSize *= 4) {
    const ranges = unreadChains
      .filter(({ last }) => last > 0)
      .map(({ service, last }) => ({
        service,
        first: Math.max(1, last - Math.min(pageSize, MAX_RECORD_COUNT) + 1),
        last,
      }));
    const pages = await readRanges(client, ranges);
    found = [...found, ...pages.flat().filter((candidate) => matchesQuery(candidate, query))]
      .sort(compareRecords)
      .slice(-limit);
    const minTime = Math.max(query.since ?? 0, found.length === limit && found[0] ? getRecordTime(found[0]) : 0);
    unreadChains = ranges.flatMap(({ service, first }, index) => {
      const oldest = pages[index]?.[0];
      return oldest && getRecordTime(oldest) >= minTime ? { service, last: first - 1 } : [];
    });
  }
  return { found, cursor };
}

/** The matching records after `cursor`, from at most `MAX_RECORD_COUNT` records of each chain. */
export async function readNewRecords(client: Client, query: RecordQuery, cursor: Cursor): Promise<QueryResult> {
  const ranges = [...(await readHeads(client, query))].flatMap(([service, head]) => {
    const lastReadSeq = cursor.get(service) ?? 0;
    return head > lastReadSeq
      ? { service, first: lastReadSeq + 1, last: Math.min(head, lastReadSeq + MAX_RECORD_COUNT) }
      : [];
  });
  const found = (await readRanges(client, ranges)).flat().filter((candidate) => matchesQuery(candidate, query));
  return {
    found: found.sort(compareRecords),
    cursor: new Map([...cursor, ...ranges.map(({ service, last }) => [service, last] as const)]),
  };
}
