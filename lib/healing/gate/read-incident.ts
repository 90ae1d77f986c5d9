import pMap from 'p-map';
import type * as z from 'zod';
import type { OperationOutput } from '../../api/operations.ts';
import { ApiError } from '../../core/model/api-error.ts';
import { parseStoredJson } from '../../core/model/deserialize.ts';
import { EVIDENCE_TTL_MS, evidenceSchema } from '../../core/model/diagnosis.ts';
import { type LedgerRecord, recordSchema } from '../../core/model/record.ts';
import type { GatePorts } from '../ports.ts';
import { buildServiceStatus } from './build-status.ts';
import { previewServiceState } from './transaction.ts';

/** The number of records, from the end of the chain, that are searched for an incident's records. */
const MAX_SCANNED_RECORD_COUNT = 200;

/** DynamoDB deletes an expired item up to days later, so the record's time decides. */
async function readEvidence(
  { store }: GatePorts,
  { id, at }: { readonly id: string; readonly at: string },
  now: number,
): Promise<z.output<typeof evidenceSchema> | undefined> {
  const text = now - Date.parse(at) < EVIDENCE_TTL_MS ? await store.readEvidence(id) : undefined;
  return text === undefined ? undefined : parseStoredJson(evidenceSchema, text, `the evidence of ${id}`);
}

async function restoreNote(ports: GatePorts, record: LedgerRecord, now: number): Promise<LedgerRecord> {
  if (record.type !== 'decision' || record.noteDigest === undefined) return record;
  return { ...record, note: (await readEvidence(ports, record, now))?.summary ?? null };
}

export async function readIncident(ports: GatePorts, name: string): Promise<OperationOutput<'incident'>> {
  const { state, seq, now } = await previewServiceState(ports, name);
  const service = buildServiceStatus(name, state, now);
  if (!service) throw new ApiError('unknown', `${name} is not a protected service`);
  const storedRecords = await ports.store.readRecords(name, Math.max(1, seq - MAX_SCANNED_RECORD_COUNT + 1), seq);
  const recentRecords = storedRecords.map(({ line }) => parseStoredJson(recordSchema, line, `a record of ${name}`));
  const id = state.incident?.id ?? recentRecords.findLast(({ incident }) => incident !== undefined)?.incident;
  const incidentRecords = recentRecords.filter(({ incident }) => id !== undefined && incident === id);
  const records = await pMap(incidentRecords, (record) => restoreNote(ports, record, now), { concurrency: 10 });

  const diagnoses = records.filter((record) => record.type === 'diagnosis');
  const latest = diagnoses.findLast(({ outcome }) => outcome === 'diagnosed') ?? diagnoses.at(-1);
  const stored = latest && (await readEvidence(ports, latest, now));
  if (!latest || !stored) return { service, records, diagnosis: null };
  const { outcome, by, sources } = latest;
  return { service, records, diagnosis: { outcome, by, sources, summary: stored.summary, evidence: stored.evidence } };
}
