import type { ActionRequest } from '../../lib/core/model/action-request.ts';
import { policySchema } from '../../lib/core/model/policy.ts';
import { replyWithXml } from './canned-aws.ts';

export const CHECKOUT_TARGET = { kind: 'ecs', cluster: 'shop', service: 'checkout' } as const;
export const PAY_TARGET = { kind: 'lambda', function: 'pay', alias: 'live' } as const;

export const ACTION_REQUEST: ActionRequest = {
  v: 1,
  id: 'checkout.17',
  service: 'checkout',
  action: 'restart',
  release: 'web:7',
  target: CHECKOUT_TARGET,
  role: 'arn:aws:iam::111122223333:role/healgate/us-east-1/executor/checkout',
  replaces: 'ecs-svc/1',
  expiresAt: 1_000_000,
};

export const createPolicy = (fields: object = {}) =>
  policySchema.parse({
    v: 1,
    name: 'checkout',
    ecs: { cluster: 'shop', service: 'checkout' },
    logGroups: ['/app'],
    executorRole: ACTION_REQUEST.role,
    logReaderRole: 'arn:aws:iam::111122223333:role/healgate/us-east-1/log-reader/checkout',
    ...fields,
  });

export const formatDefinitionArn = (release: string) => `arn:aws:ecs:us-east-1:111122223333:task-definition/${release}`;

export const createEcsService = (serviceName: string, fields: object = {}) => ({
  serviceName,
  status: 'ACTIVE',
  desiredCount: 2,
  taskDefinition: formatDefinitionArn('web:7'),
  deployments: [{ id: 'ecs-svc/1', status: 'PRIMARY', runningCount: 2 }],
  ...fields,
});

export const AssumeRole = () =>
  replyWithXml(`<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>assumed</AccessKeyId>
    <SecretAccessKey>secret</SecretAccessKey><SessionToken>token</SessionToken>
    </Credentials></AssumeRoleResult></AssumeRoleResponse>`);
