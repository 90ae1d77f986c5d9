import { writeExport } from '../../audit/export-directory.ts';
import { openS3Ledger } from '../../audit/s3-ledger.ts';
import { openAccount } from '../../client/account.ts';
import { toPrintable } from '../../common/escape.ts';
import type { ExitCode } from '../command.ts';
import type { GateOptions } from '../operator/gate-options.ts';
import { applyColor, printJson, printLines } from '../output.ts';
import { withProgress } from '../progress.ts';
import { formatFindings, formatLedgerSize } from './verification-view.ts';

export async function runCommand(directory: string, options: GateOptions): Promise<ExitCode> {
  const ledger = await openS3Ledger(await openAccount(options));
  const result = await withProgress('Exporting records', (progress) => writeExport(directory, ledger, { progress }));
  const summary = `Exported ${formatLedgerSize(result)} to ${toPrintable(directory)}.`;
  const warning = applyColor(
    'red',
    'The ledger in S3 is broken. The export holds each record as it was first written.',
  );
  if (options.json) printJson({ ...result, folder: directory });
  else printLines(...formatFindings(result), summary, ...(result.ok ? [] : [warning]));
  return result.ok ? 0 : 1;
}
