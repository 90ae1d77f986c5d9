import type { SQSBatchResponse, SQSEvent } from 'aws-lambda';
import { createBedrockModel } from '../lib/aws/bedrock.ts';
import { systemClock } from '../lib/aws/clock.ts';
import { getRequiredEnv } from '../lib/aws/environment.ts';
import { createJsonLogger } from '../lib/aws/logger.ts';
import { createLogReader } from '../lib/aws/logs.ts';
import { createSsmPolicies } from '../lib/aws/policies.ts';
import { createSqsQueue } from '../lib/aws/queue.ts';
import { handleSqsBatch } from '../lib/aws/sqs-batch.ts';
import { DIAGNOSIS_RETRY_MS } from '../lib/common/retry.ts';
import { handleDiagnosisRequest } from '../lib/healing/advisor/advisor.ts';
import type { AdvisorPorts } from '../lib/healing/ports.ts';
import { runWithRetryDeadline } from '../lib/sdk/retry.ts';

const ports: AdvisorPorts = {
  clock: systemClock,
  log: createJsonLogger('advisor'),
  policies: createSsmPolicies(),
  logs: createLogReader(),
  model: createBedrockModel(),
  queue: createSqsQueue(getRequiredEnv('QUEUE_URL')),
};

export function handler(event: SQSEvent): Promise<SQSBatchResponse> {
  return handleSqsBatch(event, ports.log, ({ body }) =>
    runWithRetryDeadline(DIAGNOSIS_RETRY_MS, () => handleDiagnosisRequest(ports, body)),
  );
}
