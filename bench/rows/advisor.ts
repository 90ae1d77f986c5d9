// `test-advisor`, on a tenth of its corpus and on all of it.

import { CORPUS } from '../../lib/sim/corpus/documents.ts';
import { startAwsServer } from '../aws/server.ts';
import { buildCliCommand } from '../cli-command.ts';
import { createTimedRun, measurePair, runCommand } from '../measure.ts';
import { buildDelayedRow, measureWithDelay } from '../round-trips.ts';
import type { BenchmarkOptions, Row } from '../row.ts';

const [SMALL_DOCUMENT_COUNT, LARGE_DOCUMENT_COUNT] = [Math.round(CORPUS.length / 10), CORPUS.length];
const text = JSON.stringify({ summary: 'A cause.', evidence: [], action: 'none', target: 'v2' });
const MODEL_RESPONSE = { stopReason: 'end_turn', output: { message: { role: 'assistant', content: [{ text }] } } };

/** Accepts exit status 1, because a tenth of the corpus may exceed the command's failure threshold. */
function runTestAdvisor(limit: number, env: NodeJS.ProcessEnv, ...args: string[]) {
  return runCommand(buildCliCommand('test-advisor', '--limit', String(limit), ...args), { env }).catch((error) => {
    if (error.code !== 1) throw error;
  });
}

export async function measureRows({ directory }: BenchmarkOptions): Promise<Row[]> {
  using aws = await startAwsServer({ Converse: () => MODEL_RESPONSE }, directory);
  const createPatternRun = (limit: number) => createTimedRun(() => runTestAdvisor(limit, aws.env));
  const measureModelRun = (limit: number) =>
    measureWithDelay(aws, () => runTestAdvisor(limit, aws.env, '--model', 'maker.model'));
  const { subject, baseline } = await measurePair(
    createPatternRun(LARGE_DOCUMENT_COUNT),
    createPatternRun(SMALL_DOCUMENT_COUNT),
  );
  return [
    {
      workload: `\`test-advisor\` by patterns, ${LARGE_DOCUMENT_COUNT} documents`,
      against: `${SMALL_DOCUMENT_COUNT} documents: ${baseline.toFixed(2)} s`,
      target: 'none',
      figure: `${subject.toFixed(2)} s`,
      isMet: null,
    },
    buildDelayedRow(
      `\`test-advisor --model\`, canned replies, ${LARGE_DOCUMENT_COUNT} documents`,
      await measureModelRun(LARGE_DOCUMENT_COUNT),
      `${SMALL_DOCUMENT_COUNT} documents: ${await measureModelRun(SMALL_DOCUMENT_COUNT)}`,
    ),
  ];
}
