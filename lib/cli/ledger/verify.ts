import { openExportedLedger } from '../../audit/export-directory.ts';
import { type Ledger, type VerificationResult, verifyCopy, verifyLedger } from '../../audit/ledger.ts';
import type { AccountOptions } from '../../client/account.ts';
import type { ExitCode } from '../command.ts';
import { applyColor, pluralize, printJson, printLines } from '../output.ts';
import { withProgress } from '../progress.ts';
import { formatFindings, formatLedgerSize } from './verification-view.ts';

interface Options extends AccountOptions {
  readonly againstS3?: boolean;
  readonly service?: string;
  readonly json?: boolean;
}

export async function openAccountLedger(options: AccountOptions): Promise<Ledger> {
  // Imported lazily: verifying a directory does not need the AWS SDK.
  const { openAccount } = await import('../../client/account.ts');
  const { openS3Ledger } = await import('../../audit/s3-ledger.ts');
  return openS3Ledger(await openAccount(options));
}

function formatProof(result: VerificationResult, copy: boolean, againstS3: boolean): string[] {
  const size = formatLedgerSize(result);
  if (!copy) return [`True: S3 holds ${size}, unbroken, written once and in step with the table.`];
  if (againstS3) return [`True: the export's ${size} are all that S3 holds.`];
  return [`Consistent: ${size}.`, 'Whoever can rewrite a whole export can recompute it: --against-s3 proves it true.'];
}

export async function runCommand(directory: string | undefined, options: Options): Promise<ExitCode> {
  const copy = directory === undefined ? undefined : await openExportedLedger(directory);
  const ledger = copy && !options.againstS3 ? copy : await openAccountLedger(options);
  const result = await withProgress('Verifying records', (progress) => {
    const scope = { service: options.service, progress };
    return copy && copy !== ledger ? verifyCopy(copy, ledger, scope) : verifyLedger(ledger, scope);
  });
  const proved = ledger === copy ? 'consistent' : 'true';
  const errorSummary = `Broken: ${pluralize(result.faults.length, 'fault')}, among ${formatLedgerSize(result)}.`;
  const summary = result.ok
    ? formatProof(result, copy !== undefined, ledger !== copy)
    : [applyColor('red', errorSummary)];
  if (options.json) printJson({ ...result, proved: result.ok ? proved : null });
  else printLines(...formatFindings(result), ...summary);
  return result.ok ? 0 : 1;
}
