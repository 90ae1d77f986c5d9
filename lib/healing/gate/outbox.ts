// Archives records and sends notices after a commit. The next sweep retries whatever fails here.

import { MINUTE_MS } from '../../common/duration.ts';
import { parseJson } from '../../common/json.ts';
import { parseStoredJson } from '../../core/model/deserialize.ts';
import { evidenceSchema } from '../../core/model/diagnosis.ts';
import { type Notice, noticeSchema } from '../../core/model/notice.ts';
import { formatDiagnosisLine } from '../../messages/notices.ts';
import { formatError } from '../errors.ts';
import type { GatePorts, StateItem, StoredRecord } from '../ports.ts';

/** Per flush, so that a long backlog cannot exceed the function's timeout. */
const MAX_BACKLOG_COUNT = 100;
/** Equals the gate's timeout. Until then, the invocation that stored a notice may still be sending it. */
const RESEND_DELAY_MS = MINUTE_MS;

async function archiveRecords(
  ports: GatePorts,
  name: string,
  item: StateItem | undefined,
  newRecords: readonly StoredRecord[],
): Promise<void> {
  const { archived = 0, seq = 0 } = item ?? {};
  const last = Math.min(seq, archived + MAX_BACKLOG_COUNT);
  const backlog = last > archived ? await ports.store.readRecords(name, archived + 1, last) : [];
  let archivedSeq = archived;
  for (const record of [...backlog, ...newRecords]) {
    if (record.seq !== archivedSeq + 1) break;
    await ports.archive.put(name, record);
    archivedSeq = record.seq;
  }
  if (archivedSeq > archived) await ports.store.markArchived(name, archivedSeq);
}

/** A page must not wait for its diagnosis, so it is sent without one that cannot be read. */
async function addDiagnosis(ports: GatePorts, { diagnosisId, ...notice }: Notice): Promise<Notice> {
  const text = diagnosisId && (await ports.store.readEvidence(diagnosisId).catch(() => undefined));
  const summary = text ? evidenceSchema.safeParse(parseJson(text)).data?.summary : undefined;
  return summary === undefined ? notice : { ...notice, lines: [...notice.lines, formatDiagnosisLine(summary)] };
}

async function sendNotices(
  ports: GatePorts,
  name: string,
  item: StateItem | undefined,
  newRecords: readonly StoredRecord[],
): Promise<void> {
  const unsent = item?.unsent.slice(0, MAX_BACKLOG_COUNT) ?? [];
  const backlog = (await Promise.all(unsent.map((seq) => ports.store.readRecords(name, seq, seq)))).flat();
  const failures: unknown[] = [];
  for (const record of [...backlog, ...newRecords]) {
    if (record.notice === undefined) continue;
    try {
      const notice = parseStoredJson(noticeSchema, record.notice, `the notice of record ${record.seq} of ${name}`);
      if (!newRecords.includes(record) && ports.clock.now() - notice.at < RESEND_DELAY_MS) continue;
      await ports.notifier.send(await addDiagnosis(ports, notice));
      await ports.store.markSent(name, record.seq);
    } catch (error) {
      // A failed notice must not block later ones, which may be pages.
      failures.push(error);
    }
  }
  if (failures.length > 0) throw failures[0];
}

/** `item` is the state item before the commit that added `newRecords`. Never throws. */
export async function flushOutbox(
  ports: GatePorts,
  name: string,
  item: StateItem | undefined,
  newRecords: readonly StoredRecord[],
): Promise<void> {
  await Promise.all(
    Object.entries({ archive: archiveRecords, notify: sendNotices }).map(([job, run]) =>
      run(ports, name, item, newRecords).catch((error: unknown) =>
        ports.log.error('Delivery failed', { job, service: name, cause: formatError(error) }),
      ),
    ),
  );
}
