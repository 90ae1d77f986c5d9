// A worker thread that emulates the Lambda runtime for one bundle. `clockOffsetMs[0]` is added to its `Date.now()`.
import { randomUUID } from 'node:crypto';
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';

const { bundle, exportName, timeoutMs, clockOffsetMs } = workerData;
const getRealTime = Date.now;
Date.now = () => getRealTime() + clockOffsetMs[0];

const handler = (await import(bundle))[exportName];

parentPort?.on('message', async ({ event, port }: { event: unknown; port: MessagePort }) => {
  const deadline = getRealTime() + timeoutMs;
  const context = {
    awsRequestId: randomUUID(),
    invokedFunctionArn: 'arn:aws:lambda:us-east-1:111122223333:function:test',
    getRemainingTimeInMillis: () => deadline - getRealTime(),
  };
  try {
    port.postMessage({ result: await handler(event, context) });
  } catch (error) {
    port.postMessage({ error: (Error.isError(error) && error.stack) || String(error) });
  }
});
