import { SendMessageBatchCommand, SQSClient } from '@aws-sdk/client-sqs';
import type { Queue } from '../healing/ports.ts';
import { callInBatches } from '../sdk/batches.ts';
import { QUEUE_CLIENT_CONFIG } from '../sdk/clients.ts';

const MESSAGES_PER_CALL = 10;

export function createSqsQueue(url: string): Queue {
  const client = new SQSClient(QUEUE_CLIENT_CONFIG);
  return {
    async send(messages) {
      const failed = await callInBatches(messages, MESSAGES_PER_CALL, async (batch) => {
        const entries = batch.map((body, index) => ({ Id: String(index), MessageBody: body }));
        return (await client.send(new SendMessageBatchCommand({ QueueUrl: url, Entries: entries }))).Failed ?? [];
      });
      if (failed.length > 0) {
        const error = new Error(`SQS refused ${failed.length} of ${messages.length} messages`);
        throw Object.assign(error, { name: failed[0]?.Code ?? error.name });
      }
    },
  };
}
