import { connectToGate } from '../../client/signed-client.ts';
import { toPrintable } from '../../common/escape.ts';
import type { Diagnosis } from '../../core/model/diagnosis.ts';
import type { LedgerRecord } from '../../core/model/record.ts';
import { formatEvent } from '../../messages/events.ts';
import { formatDiagnosis } from '../../messages/status.ts';
import type { ExitCode } from '../command.ts';
import { applyColor, formatTable, printJson, printLines } from '../output.ts';
import type { GateOptions } from './gate-options.ts';
import { getServiceCommands, renderSuggestedCommands } from './suggested-commands.ts';

function formatEvidence({ evidence }: Diagnosis): string[] {
  if (evidence.length === 0) return [];
  const lines = evidence.map(({ count, source, text }) => `  ${count}x in ${source}: ${JSON.stringify(text)}`);
  return ['', applyColor('bold', 'Evidence, untrusted:'), ...lines.map(toPrintable)];
}

function formatNotes(records: readonly LedgerRecord[]): string[] {
  const lines = records.flatMap((record) =>
    record.type === 'decision' && record.note
      ? `  ${record.id}, by ${record.proposer.name}: ${JSON.stringify(record.note)}`
      : [],
  );
  return lines.length > 0 ? ['', applyColor('bold', 'Notes, untrusted:'), ...lines.map(toPrintable)] : [];
}

export async function runCommand(name: string, options: GateOptions): Promise<ExitCode> {
  const client = await connectToGate(options);
  const incident = await client('incident', { service: name });
  const { service, records, diagnosis } = incident;
  const finding = diagnosis ?? service.diagnosis;
  const rows = records.map((record) => [record.seq, record.at, formatEvent(record)]);
  if (options.json) printJson(incident);
  else
    printLines(
      rows.length > 0 ? formatTable(['seq', 'at', 'record'], rows) : `No incident of ${name} is in its recent records.`,
      ...formatNotes(records),
      ...(finding ? ['', toPrintable(`The advisor's diagnosis, ${formatDiagnosis(finding)}`)] : []),
      ...(diagnosis ? formatEvidence(diagnosis) : []),
      ...renderSuggestedCommands(getServiceCommands(service)),
    );
  return 0;
}
