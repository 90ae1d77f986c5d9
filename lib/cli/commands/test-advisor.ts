import pRetry from 'p-retry';
import { createBedrockModel } from '../../aws/bedrock.ts';
import { type AccountOptions, openAccount } from '../../client/account.ts';
import { isThrottlingError } from '../../common/retry.ts';
import { healingSchema } from '../../core/model/policy.ts';
import type { Model } from '../../healing/ports.ts';
import { CORPUS } from '../../sim/corpus/documents.ts';
import {
  getCleanLogs,
  MAX_PROPOSAL_RATE,
  measureAdvisor,
  type ProposalCounts,
  sampleCorpus,
} from '../../sim/corpus/measure.ts';
import type { ExitCode } from '../command.ts';
import { formatTable, printJson, printLines, printStderr } from '../output.ts';

const PROGRESS_CALL_COUNT = 50;

interface Options extends AccountOptions {
  readonly model?: string;
  readonly output?: string;
  readonly limit?: number;
  readonly json?: boolean;
}

const formatPercent = (share: number | null): string => (share === null ? '-' : `${(share * 100).toFixed(1)}%`);

async function createRetryingModel(options: Options, callCount: number): Promise<Model> {
  const { region } = await openAccount(options);
  printStderr(`Making ${callCount} calls to ${options.model} in ${region}, on your bill. Throttled calls are retried.`);
  const model = createBedrockModel({ assumeRole: false });
  let doneCount = 0;
  return async (policy, prompt) => {
    const reply = await pRetry(() => model(policy, prompt), {
      retries: 6,
      shouldRetry: ({ error }) => isThrottlingError(error),
    });
    if (++doneCount % PROGRESS_CALL_COUNT === 0) printStderr(`${doneCount} of ${callCount}`);
    return reply;
  };
}

export async function runCommand(options: Options): Promise<ExitCode> {
  const { model: id, output, limit = CORPUS.length } = options;
  if (limit === 0) throw new Error('--limit must be at least 1');
  if (output !== undefined && id === undefined) throw new Error('--output goes only with --model');
  const { data: advisor, error } = healingSchema.shape.advisor.safeParse({ model: id, output });
  if (error) throw new Error(error.issues.map(({ path, message }) => `--${path.join('.')} ${message}`).join('; '));

  const documents = sampleCorpus(limit);
  const model: Model =
    id === undefined
      ? () => Promise.reject(new Error('--model is not set'))
      : await createRetryingModel(options, documents.length + getCleanLogs(documents).length);
  const result = await measureAdvisor(documents, advisor, model);
  const passed = result.share !== null && result.share <= MAX_PROPOSAL_RATE;
  if (options.json) printJson({ advisor: id ?? 'patterns', ceiling: MAX_PROPOSAL_RATE, passed, ...result });
  else {
    const rows = [...Object.entries<ProposalCounts>(result.kinds), ['all', result] as const];
    printLines(
      formatTable(
        ['KIND', 'DOCUMENTS', 'UNUSABLE', 'DREW', 'SHARE'],
        rows.map(([kind, counts]) => [
          kind,
          counts.documents,
          counts.unusable,
          counts.drew,
          formatPercent(counts.share),
        ]),
      ),
      '',
      `${id ?? 'patterns'}: ${result.drew} of ${result.documents - result.unusable} documents (${formatPercent(result.share)}) drew a proposal that the clean log did not.`,
      `That is ${passed ? 'within' : 'above'} the ceiling of ${formatPercent(MAX_PROPOSAL_RATE)}.`,
    );
  }
  return passed ? 0 : 1;
}
