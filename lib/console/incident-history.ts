import type { OperationOutput } from '../api/operations.ts';
import type { Status } from '../api/status.ts';
import type { Client } from '../client/client.ts';
import { readService } from '../client/read-service.ts';
import { findRecords } from '../client/records.ts';
import { MINUTE_MS } from '../common/duration.ts';
import type { LedgerRecord } from '../core/model/record.ts';

/** How long before the incident the history starts, to include a release that may have caused it. */
const LEAD_TIME_MS = 10 * MINUTE_MS;
const MAX_HISTORY_RECORD_COUNT = 200;

export interface IncidentHistory {
  readonly id: string;
  readonly from: number;
  readonly to: number;
  /** Oldest first. Records before `from` determine the state at `from`. */
  readonly records: readonly LedgerRecord[];
}

export interface ServicePageData {
  readonly status: Status;
  readonly incident: OperationOutput<'incident'>;
  /** The open or latest incident, or `null` if there is none. */
  readonly history: IncidentHistory | null;
}

export async function readServicePageData(client: Client, service: string): Promise<ServicePageData> {
  const incident = await client('incident', { service });
  const [first] = incident.records;
  const found = first ? (await findRecords(client, { service }, MAX_HISTORY_RECORD_COUNT)).found : [];
  // Read last, so that `status.at` is later than every record's `at`.
  const { status } = await readService(client, service);
  if (!first?.incident) return { status, incident, history: null };
  const startedAt = incident.records.find((record) => record.type === 'opened')?.since ?? first.at;
  const endedAt = incident.records.find((record) => record.type === 'closed')?.at ?? status.at;
  const records = found.map(({ record }) => record).filter(({ at }) => at <= endedAt);
  const history = { id: first.incident, from: Date.parse(startedAt) - LEAD_TIME_MS, to: Date.parse(endedAt), records };
  return { status, incident, history };
}
