import {
  ChangeMessageVisibilityCommand,
  DeleteMessageCommand,
  GetQueueUrlCommand,
  ReceiveMessageCommand,
  SendMessageCommand,
  SQSClient,
} from '@aws-sdk/client-sqs';
import type { SQSBatchResponse } from 'aws-lambda';

/** A queue, with the part of Lambda that polls it. */
export async function openQueue(endpoint: string, arn: string, batchSize: number) {
  const sqs = new SQSClient({ endpoint, useQueueUrlAsEndpoint: false });
  const { QueueUrl } = await sqs.send(new GetQueueUrlCommand({ QueueName: arn.split(':').at(-1) }));
  return {
    arn,
    send: (MessageBody: string) => sqs.send(new SendMessageCommand({ QueueUrl, MessageBody })),

    /** Hands one batch to `invoke`. Messages that fail are visible again at once. False when the queue was empty. */
    async deliver(invoke: (event: unknown) => Promise<SQSBatchResponse | undefined>) {
      const { Messages = [] } = await sqs.send(
        new ReceiveMessageCommand({
          QueueUrl,
          MaxNumberOfMessages: Math.min(batchSize, 10),
          WaitTimeSeconds: 0,
          MessageSystemAttributeNames: ['All'],
        }),
      );
      if (Messages.length === 0) return false;
      const Records = Messages.map(({ MessageId, Body, Attributes }) => ({
        messageId: MessageId,
        body: Body,
        attributes: Attributes,
        eventSource: 'aws:sqs',
        eventSourceARN: arn,
      }));
      const failed = await invoke({ Records }).then(
        (reply) => reply?.batchItemFailures.map(({ itemIdentifier }) => itemIdentifier) ?? [],
        () => Messages.map(({ MessageId }) => MessageId),
      );
      for (const { MessageId, ReceiptHandle } of Messages) {
        if (failed.includes(MessageId)) {
          await sqs.send(new ChangeMessageVisibilityCommand({ QueueUrl, ReceiptHandle, VisibilityTimeout: 0 }));
        } else {
          await sqs.send(new DeleteMessageCommand({ QueueUrl, ReceiptHandle }));
        }
      }
      return true;
    },
  };
}
