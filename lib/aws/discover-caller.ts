import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import { CLIENT_CONFIG } from '../sdk/clients.ts';
import { requireField } from '../sdk/responses.ts';

export interface CallerIdentity {
  readonly account: string;
  readonly arn: string;
}

export async function discoverCaller(): Promise<CallerIdentity> {
  const { Account, Arn } = await new STSClient(CLIENT_CONFIG).send(new GetCallerIdentityCommand({}));
  return { account: requireField(Account, "the caller's account"), arn: requireField(Arn, "the caller's ARN") };
}
