import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import type { AsyncInvoker } from '../healing/ports.ts';
import { CLIENT_CONFIG } from '../sdk/clients.ts';

export function createLambdaInvoker<Payload>(name: string): AsyncInvoker<Payload> {
  const client = new LambdaClient(CLIENT_CONFIG);
  return async (payload) => {
    await client.send(
      new InvokeCommand({ FunctionName: name, InvocationType: 'Event', Payload: JSON.stringify(payload) }),
    );
  };
}
