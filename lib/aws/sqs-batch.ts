import type { SQSBatchResponse, SQSEvent, SQSRecord } from 'aws-lambda';
import pMap from 'p-map';
import type { Logger } from '../healing/ports.ts';
import { FAN_OUT_OPTIONS } from '../sdk/clients.ts';

/** Reports failures per message, so that SQS redelivers only the failed ones. */
export async function handleSqsBatch(
  event: SQSEvent,
  log: Logger,
  handleRecord: (record: SQSRecord) => Promise<void>,
): Promise<SQSBatchResponse> {
  async function processRecord(record: SQSRecord): Promise<SQSBatchResponse['batchItemFailures']> {
    try {
      await handleRecord(record);
      return [];
    } catch (error) {
      log.error('message failed', { messageId: record.messageId, error });
      return [{ itemIdentifier: record.messageId }];
    }
  }
  return { batchItemFailures: (await pMap(event.Records, processRecord, FAN_OUT_OPTIONS)).flat() };
}
