import pRetry, { type Options as RetryOptions } from 'p-retry';
import { getDecisionService, type OperationOutput } from '../../api/operations.ts';
import type { Client } from '../../client/client.ts';
import { readService } from '../../client/read-service.ts';
import { connectToGate } from '../../client/signed-client.ts';
import { SECOND_MS } from '../../common/duration.ts';
import { toPrintable } from '../../common/escape.ts';
import { decisionIdInputSchema } from '../../core/model/action-request.ts';
import { ApiError } from '../../core/model/api-error.ts';
import { formatDecisionResponse, formatDiagnosis, formatPendingApproval } from '../../messages/status.ts';
import type { ExitCode } from '../command.ts';
import { promptForConfirmation } from '../confirm-prompt.ts';
import { printJson, printLines, printStderr } from '../output.ts';
import type { GateOptions } from './gate-options.ts';
import { isHeldByStorm } from './suggested-commands.ts';

type Options = GateOptions & { all?: boolean; yes?: boolean };
type ApprovalResult = { of: string; answer: OperationOutput<'approve'> } | { of: string; refused: string };

async function requireUserConsent(prompt: string, { yes }: Options): Promise<void> {
  if (!yes && process.stdin.isTTY && !(await promptForConfirmation(prompt)))
    throw new ApiError('refused', 'nothing was approved');
}

async function approveById(id: string, options: Options): Promise<ExitCode> {
  if (!decisionIdInputSchema.safeParse(id).success)
    throw new Error(`${id} is not an id such as checkout.42: \`healgate status\` lists pending approvals`);
  const serviceName = getDecisionService(id);
  const client = await connectToGate(options);
  const { status, service } = await readService(client, serviceName);
  const waiting = service.waiting.find((approval) => approval.id === id);
  if (!waiting) throw new ApiError('refused', `${id} is not waiting: see \`healgate status ${service.name}\``);
  formatPendingApproval(waiting, status.at).forEach(printStderr);
  if (service.diagnosis) printStderr(`The advisor's diagnosis, ${formatDiagnosis(service.diagnosis)}`);
  await requireUserConsent('Approve it?', options);
  const answer = await client('approve', { id });
  if (options.json) printJson(answer);
  else printLines(toPrintable(formatDecisionResponse(answer)));
  return answer.decision === 'allow' ? 0 : 1;
}

const isApiError = (error: unknown, kind: ApiError['kind']): error is ApiError =>
  error instanceof ApiError && error.kind === kind;

/** A storm's approvals can exceed the per-minute rate limit. A `tooFast` call has no effect, so retrying is safe. */
const RATE_LIMIT_RETRY_OPTIONS: RetryOptions = {
  retries: 40,
  minTimeout: 2 * SECOND_MS,
  factor: 1,
  shouldRetry: ({ error }) => isApiError(error, 'tooFast'),
  onFailedAttempt({ error, attemptNumber }) {
    if (attemptNumber === 1 && isApiError(error, 'tooFast')) printStderr(`Waiting: ${error.message}.`);
  },
};

async function approveWithRetry(client: Client, id: string): Promise<ApprovalResult> {
  try {
    return { of: id, answer: await pRetry(() => client('approve', { id }), RATE_LIMIT_RETRY_OPTIONS) };
  } catch (error) {
    if (isApiError(error, 'refused')) return { of: id, refused: error.message };
    throw error;
  }
}

async function approveAll(options: Options): Promise<ExitCode> {
  if (!options.yes && !process.stdin.isTTY) throw new Error('without a terminal, approve --all needs --yes');
  const client = await connectToGate(options);
  const { services, at } = await client('status', {});
  const waiting = services.flatMap((service) => service.waiting);
  const stormApprovals = waiting.filter(isHeldByStorm);
  stormApprovals.flatMap((approval) => formatPendingApproval(approval, at)).forEach(printStderr);
  const skippedCount = waiting.length - stormApprovals.length;
  if (skippedCount > 0) printStderr(`Skipped ${skippedCount}, tainted or not held by a storm: approve each by its id.`);
  if (stormApprovals.length === 0) printStderr('No storm holds anything to approve.');
  else await requireUserConsent(`Approve all ${stormApprovals.length}?`, options);
  const results: ApprovalResult[] = [];
  try {
    for (const { id } of stormApprovals) {
      const result = await approveWithRetry(client, id);
      results.push(result);
      if (!options.json)
        printLines(toPrintable('answer' in result ? formatDecisionResponse(result.answer) : result.refused));
    }
  } finally {
    // Actions approved before a failure have already run, so they must still be reported.
    if (options.json) printJson({ results });
    if (results.length < stormApprovals.length)
      printStderr(`Stopped after ${results.length} of ${stormApprovals.length}: run it again.`);
  }
  return results.every((result) => 'answer' in result && result.answer.decision === 'allow') ? 0 : 1;
}

export function runCommand(id: string | undefined, options: Options): Promise<ExitCode> {
  if ((id === undefined) === !options.all) throw new Error('give either an id, such as checkout.42, or --all');
  return id === undefined ? approveAll(options) : approveById(id, options);
}
