import type { SQSBatchResponse, SQSEvent } from 'aws-lambda';
import { getRequiredEnv } from '../lib/aws/environment.ts';
import { createGatePorts } from '../lib/aws/gate-ports.ts';
import { handleSqsBatch } from '../lib/aws/sqs-batch.ts';
import { DIAGNOSIS_RETRY_MS } from '../lib/common/retry.ts';
import { createGate } from '../lib/healing/gate/queue-handler.ts';
import { runWithRetryDeadline, withInvocationDeadline } from '../lib/sdk/retry.ts';

const ports = createGatePorts('gate');
const sourceQueues = new Map([
  [getRequiredEnv('TRIAGE_QUEUE_ARN'), 'triage'],
  [getRequiredEnv('ADVISOR_QUEUE_ARN'), 'advisor'],
] as const);
const gate = createGate(ports);

async function handleEvent(event: SQSEvent): Promise<SQSBatchResponse> {
  // This function can be invoked directly, so an HTTP event's `requestContext` could name any caller.
  if ('requestContext' in event || !Array.isArray(event.Records))
    throw new Error('event must be an SQS batch: only the api function handles HTTP requests');
  return handleSqsBatch(event, ports.log, async ({ eventSourceARN, body, attributes }) => {
    const sourceQueue = sourceQueues.get(eventSourceARN);
    if (!sourceQueue) throw new Error(`eventSourceARN ${eventSourceARN} is neither the triage nor the advisor queue`);
    const retryMs = sourceQueue === 'advisor' ? DIAGNOSIS_RETRY_MS : Number.POSITIVE_INFINITY;
    await runWithRetryDeadline(retryMs, () =>
      gate.handleQueueMessage(sourceQueue, body, Number(attributes.ApproximateReceiveCount)),
    );
  });
}

export const handler = withInvocationDeadline(handleEvent);
