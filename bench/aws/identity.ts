// STS and IAM handlers. Every role exists, and allows every action.
import type { AwsHandlers } from './server.ts';

export const ACCOUNT = '111122223333';
export const REGION = 'us-east-1';
export const ROLE_ARN = `arn:aws:iam::${ACCOUNT}:role/healgate/${REGION}`;

const POLICY = JSON.stringify({ Statement: { Effect: 'Allow', Action: '*', Resource: '*' } });

export const IDENTITY_HANDLERS: AwsHandlers = {
  GetCallerIdentity: () => ({ Account: ACCOUNT, Arn: `arn:aws:iam::${ACCOUNT}:user/operator` }),
  AssumeRole: () => ({ Credentials: { AccessKeyId: 'test', SecretAccessKey: 'test', SessionToken: 'test' } }),
  ListRolePolicies: () => ({ PolicyNames: { member: ['heal'] } }),
  GetRolePolicy: () => ({ PolicyDocument: encodeURIComponent(POLICY) }),
};
