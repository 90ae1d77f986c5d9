import type { Context } from 'aws-lambda';
import { toHttpRequest, toUrlResult, type UrlEvent, type UrlResult } from '../lib/aws/function-url.ts';
import { createGatePorts } from '../lib/aws/gate-ports.ts';
import { handleHttpRequest } from '../lib/healing/gate/http-handler.ts';
import { withInvocationDeadline } from '../lib/sdk/retry.ts';

const ports = createGatePorts('api');

// `requestContext` is trusted only because the function's resource policy denies every direct invocation.
async function handleEvent(event: UrlEvent, context: Context): Promise<UrlResult> {
  if (!event.requestContext) throw new Error('event must be a Function URL request: requestContext is missing');
  return toUrlResult(await handleHttpRequest(ports, toHttpRequest(event, context.invokedFunctionArn)));
}

export const handler = withInvocationDeadline(handleEvent);
