import type { SQSEvent } from 'aws-lambda';
import { getRequiredEnv } from '../lib/aws/environment.ts';
import { parseChangeEvent } from '../lib/aws/events.ts';
import { createObserverPorts } from '../lib/aws/observer.ts';
import { createSqsQueue } from '../lib/aws/queue.ts';
import { createTriage } from '../lib/healing/triage/triage.ts';
import { withInvocationDeadline } from '../lib/sdk/retry.ts';

const observer = createObserverPorts('triage');
const { log } = observer;
const triage = createTriage({
  ...observer,
  queue: createSqsQueue(getRequiredEnv('QUEUE_URL')),
  diagnosisQueue: createSqsQueue(getRequiredEnv('DIAGNOSIS_QUEUE_URL')),
});

async function handleEvent(event: SQSEvent | { sweep: true }): Promise<void> {
  if ('sweep' in event) return triage.sweep();
  if (!Array.isArray(event.Records)) throw new Error('event must be an SQS batch or {"sweep":true}');
  const changeEvents = event.Records.flatMap(({ body }) => parseChangeEvent(body) ?? []);
  const ignoredCount = event.Records.length - changeEvents.length;
  if (ignoredCount > 0) log.info('ignored events that name no alarm or service', { ignored: ignoredCount });
  if (changeEvents.length > 0) await triage.handleEvents(changeEvents);
}

export const handler = withInvocationDeadline(handleEvent);
