import { openExportedLedger } from '../../audit/export-directory.ts';
import { type Chain, verifyLedger } from '../../audit/ledger.ts';
import type { AccountOptions } from '../../client/account.ts';
import { formatDuration, SECOND_MS } from '../../common/duration.ts';
import { toPrintable } from '../../common/escape.ts';
import {
  Audit,
  type AuditReport,
  type DecisionDifference,
  type DecisionReference,
  type Findings,
} from '../../core/ledger/audit.ts';
import type { ReplayOutcome } from '../../core/ledger/replay.ts';
import { configSchema } from '../../core/model/config.ts';
import { parseStoredJson } from '../../core/model/deserialize.ts';
import { recordSchema } from '../../core/model/record.ts';
import { formatAction } from '../../messages/events.ts';
import type { ExitCode } from '../command.ts';
import { readDocument } from '../document.ts';
import { applyColor, formatTable, pluralize, printJson, printLines } from '../output.ts';
import { withProgress } from '../progress.ts';
import { formatFindings } from './verification-view.ts';
import { openAccountLedger } from './verify.ts';

const MAX_ROW_COUNT = 20;

const formatOutcome = ({ decision, rule, reasons, shadow }: ReplayOutcome): string =>
  [decision, ...(decision === 'deny' ? [rule] : reasons), ...(shadow ? ['(shadow)'] : [])].join(' ');

function formatDecisionTable(
  { count, listed }: Findings<DecisionReference | DecisionDifference>,
  comparisonTitle = '',
): string[] {
  if (count === 0) return [];
  const rows = listed.slice(0, MAX_ROW_COUNT).map((finding) => {
    const outcomes = 'recorded' in finding ? [formatOutcome(finding.recorded), formatOutcome(finding.replayed)] : [];
    return [finding.id, finding.at, finding.proposer, formatAction(finding.action, finding.target), ...outcomes];
  });
  const header = ['decision', 'at', 'proposer', 'asked for', ...(comparisonTitle ? ['recorded', comparisonTitle] : [])];
  return [formatTable(header, rows), ...(count > MAX_ROW_COUNT ? [`and ${count - MAX_ROW_COUNT} more`] : [])];
}

function formatConfigDifferences({ differences, leftOut }: NonNullable<AuditReport['config']>): string[] {
  const names = toPrintable(leftOut.slice(0, MAX_ROW_COUNT).join(', '));
  return [
    '',
    `The config would have made ${pluralize(differences.count, 'decision')} differently, each taken alone on its recorded facts.`,
    ...formatDecisionTable(differences, 'under the config'),
    ...(leftOut.length > 0 ? [`It does not name ${pluralize(leftOut.length, 'service')}, left out: ${names}`] : []),
  ];
}

function formatReport(report: AuditReport): string[] {
  const { decisions, disagreements, config, healthyRestarts, denials, timeToHeal } = report;
  const { allow, confirm, deny } = decisions;
  const { incidents, ...times } = timeToHeal;
  const decisionSummary = `${pluralize(allow + confirm + deny, 'decision')} (${allow} allow, ${confirm} confirm, ${deny} deny)`;
  const durations = Object.entries(times).map(([name, seconds]) => `${name} ${formatDuration(seconds * SECOND_MS)}`);
  const denialRows = denials.slice(0, MAX_ROW_COUNT).map(({ proposer, rule, count }) => [proposer, rule, count]);
  return [
    disagreements.count === 0
      ? `Replayed ${decisionSummary}: all agree with the record.`
      : applyColor('red', `Replayed ${decisionSummary}: ${disagreements.count} DISAGREE with the record.`),
    ...formatDecisionTable(disagreements, 'replayed'),
    ...(config ? formatConfigDifferences(config) : []),
    '',
    `Restarts of healthy services: ${healthyRestarts.count}`,
    ...formatDecisionTable(healthyRestarts),
    ...(denialRows.length > 0 ? ['', formatTable(['proposer', 'denied by', 'times'], denialRows)] : []),
    ...(incidents > 0 ? ['', `Time to heal, over ${pluralize(incidents, 'incident')}: ${durations.join(', ')}`] : []),
  ];
}

export async function runCommand(
  directory: string | undefined,
  options: AccountOptions & { config?: string; json?: boolean },
): Promise<ExitCode> {
  const audit = new Audit(options.config === undefined ? undefined : await readDocument(options.config, configSchema));
  const ledger = await (directory === undefined ? openAccountLedger(options) : openExportedLedger(directory));
  let parseError: unknown;
  async function* auditChain(chain: Chain): ReturnType<Chain['lines']> {
    for await (const batch of chain.lines()) {
      try {
        for (const line of batch)
          if (typeof line === 'string')
            audit.addRecord(parseStoredJson(recordSchema, line, `a record of ${chain.name}`));
      } catch (error) {
        // Deferred: if the chain fails verification, that error is more specific.
        parseError ??= error;
      }
      yield batch;
    }
  }
  const chains = ledger.chains.map((chain) => ({ ...chain, lines: () => auditChain(chain) }));
  const verification = await withProgress('Replaying records', (progress) =>
    verifyLedger({ ...ledger, chains }, { progress }),
  );
  if (!verification.ok) {
    const warning = applyColor('red', 'The ledger is broken, so a replay would prove nothing.');
    if (options.json) printJson(verification);
    else printLines(...formatFindings(verification), warning);
    return 1;
  }
  if (parseError) throw parseError;
  const report = audit.buildReport();
  const ok = report.disagreements.count === 0;
  if (options.json) printJson({ ok, ...report });
  else printLines(...formatReport(report));
  return ok ? 0 : 1;
}
