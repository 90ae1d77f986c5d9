import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import type { AccountOptions } from '../../client/account.ts';
import { type FoundRecord, findRecords, type RecordQuery, readNewRecords } from '../../client/records.ts';
import { connectToGate } from '../../client/signed-client.ts';
import { durationSchema, parseDurationMs, SECOND_MS } from '../../common/duration.ts';
import { toPrintable } from '../../common/escape.ts';
import { formatEvent } from '../../messages/events.ts';
import type { ExitCode } from '../command.ts';
import { applyColor, getSeverityColor, printLines, printStderr } from '../output.ts';

const POLL_INTERVAL_MS = 3 * SECOND_MS;

interface Options extends AccountOptions, Omit<RecordQuery, 'since' | 'until'> {
  readonly since?: string;
  readonly until?: string;
  readonly limit: number;
  readonly follow?: boolean;
  readonly json?: boolean;
}

/** A time without a zone is rejected: the ledger uses UTC, and the user's zone may differ. */
const timeSchema = z.union([
  durationSchema.transform((duration) => Date.now() - parseDurationMs(duration)),
  z
    .string()
    .regex(/^\d{4}-\d\d-\d\d(T[\d:.]+(Z|[+-]\d\d:\d\d))?$/)
    .transform(Date.parse)
    .pipe(z.number()),
]);

function parseTimeOption(flag: string, text: string | undefined): number | undefined {
  const { success, data } = timeSchema.optional().safeParse(text);
  if (!success)
    throw new Error(`${flag} takes a duration, such as 2h, or a time with its zone, such as 2027-01-04T10:00Z`);
  return data;
}

function formatRecordLine({ record }: FoundRecord): string {
  const text = toPrintable(formatEvent(record));
  const color = getSeverityColor(record);
  const prefix = `${record.at.replace(/\.\d+/, '')}  ${toPrintable(`${record.service}.${record.seq}`)}`;
  return `${applyColor('dim', prefix)}  ${color ? applyColor(color, text) : text}`;
}

export async function runCommand(service: string | undefined, options: Options): Promise<ExitCode> {
  const { incident, decision, limit } = options;
  if (limit === 0) throw new Error('--limit must be 1 or more');
  if (decision && !/^(allow|confirm|deny|.+\.\d+)$/.test(decision))
    throw new Error('--decision takes allow, confirm, deny or an id such as checkout.42');
  const times = { since: parseTimeOption('--since', options.since), until: parseTimeOption('--until', options.until) };
  const query = { service: service ?? options.service, incident, decision, ...times };
  const client = await connectToGate(options);
  let { found, cursor } = await findRecords(client, query, limit);
  if (found.length === limit) printStderr(`The newest ${limit} records; --limit shows more.`);
  if (found.length === 0) printStderr('No record matches.');
  for (;;) {
    for (const foundRecord of found)
      printLines(options.json ? toPrintable(foundRecord.line) : formatRecordLine(foundRecord));
    if (!options.follow) return 0;
    await sleep(POLL_INTERVAL_MS);
    ({ found, cursor } = await readNewRecords(client, query, cursor));
  }
}
