// Stateless handlers for an account with one Lambda alias, whose alarm is firing.

import { IDENTITY_HANDLERS, ROLE_ARN } from './identity.ts';
import type { AwsHandlers } from './server.ts';

const lambda = { function: 'checkout', alias: 'live' };
const roles = { executorRole: ROLE_ARN, logReaderRole: ROLE_ARN };
const policy = JSON.stringify({ v: 1, name: 'checkout', lambda, alarms: ['errors'], logGroups: ['app'], ...roles });
const rollback = { v: 1, id: 'checkout.1', service: 'checkout', action: 'rollback', release: '1', replaces: 'r2' };
const actionRequest = {
  ...rollback,
  role: ROLE_ARN,
  target: { kind: 'lambda', ...lambda },
  expiresAt: Date.now() + 3_600_000,
};
const alarm = { AlarmName: 'errors', StateValue: 'ALARM', Period: 60, StateUpdatedTimestamp: Date.now() / 1000 };
const alias = { FunctionVersion: '2', RevisionId: 'r2' };

export const FIRING_ALIAS_HANDLERS: AwsHandlers = {
  ...IDENTITY_HANDLERS,
  GetParameter: ({ Name }: { Name: string }) => ({
    Parameter: { Value: Name.endsWith('/settings') ? '{"v":1}' : policy },
  }),
  GetParametersByPath: () => ({ Parameters: [{ Name: '/healgate/services/checkout', Value: policy }] }),
  DescribeAlarms: () => ({ MetricAlarms: [alarm] }),
  UpdateItem: () => ({ Attributes: { v: { N: '1' }, order: { S: JSON.stringify(actionRequest) } } }),
  FilterLogEvents: () => ({ events: [{ timestamp: Date.now(), message: 'JavaScript heap out of memory' }] }),
  SendMessageBatch: () => ({ Successful: [] }),
  GetAlias: () => alias,
  UpdateAlias: () => alias,
  GetItem: () => ({}),
  TransactWriteItems: () => ({}),
  ListAlarmMuteRules: () => ({}),
  PutObject: () => '',
  Publish: () => ({ MessageId: '1' }),
};
