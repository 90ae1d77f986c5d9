// The IAM statements of the gate's functions and callers. GateFunction adds those for logging and queue polling.

import { Resource, Stack } from 'aws-cdk-lib';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { IBucket } from 'aws-cdk-lib/aws-s3';
import type { CfnTopic, ITopic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { IConstruct } from 'constructs';
import {
  GATE_PARAMETER,
  LEDGER_PREFIX,
  PARTITION,
  POLICY_PATH,
  SETTINGS_PARAMETER,
} from '../core/model/resource-names.ts';
import { TARGET_DEFINITIONS, type TargetKind } from '../targets/definitions.ts';
import { getRoleArnPattern } from './role-paths.ts';

const STATE_KEY = PARTITION.state;
const RECORD_KEYS = `${PARTITION.record}*`;
const ACTION_REQUEST_KEYS = `${PARTITION.order}*`;
const EVIDENCE_KEYS = `${PARTITION.evidence}*`;
const RATE_KEYS = `${PARTITION.rate}*`;
const INSERTED_KEYS = [RECORD_KEYS, ACTION_REQUEST_KEYS, EVIDENCE_KEYS];
const POLICY_PARAMETERS = `${POLICY_PATH}/*`;

export function buildAllowStatement(
  actions: string[],
  resources: string[],
  conditions?: Record<string, unknown>,
): PolicyStatement {
  return new PolicyStatement({ actions, resources, conditions });
}

/** An ARN in the partition, region and account of `scope`. */
export function formatLocalArn(scope: IConstruct, service: string, resource: string): string {
  return Stack.of(scope).formatArn({ service, resource });
}

function allowItemAction(table: ITable, action: string, keys: string[]): PolicyStatement {
  return buildAllowStatement([action], [table.tableArn], {
    'ForAllValues:StringLike': { 'dynamodb:LeadingKeys': keys },
  });
}

/**
 * AWS may evaluate each action of a transaction against the keys of all its items. This allows `action` then, but only
 * if one of the keys is in `keys`, so a write to a single item gains no permission.
 */
function allowCommitAction(table: ITable, action: string, keys: string[]): PolicyStatement {
  return buildAllowStatement([action], [table.tableArn], {
    'ForAllValues:StringLike': { 'dynamodb:LeadingKeys': [STATE_KEY, ...INSERTED_KEYS] },
    'ForAnyValue:StringLike': { 'dynamodb:LeadingKeys': keys },
  });
}

function allowGetParameter(scope: IConstruct, ...parameters: string[]): PolicyStatement {
  const arns = parameters.map((name) => formatLocalArn(scope, 'ssm', `parameter${name}`));
  return buildAllowStatement(['ssm:GetParameter'], arns);
}

/** The permissions of a target's executor role. */
export function buildHealingPermissions(scope: IConstruct, kind: TargetKind, target: object): PolicyStatement[] {
  const statements = TARGET_DEFINITIONS[kind].getExecutorStatements(formatLocalArn.bind(null, scope), target);
  return statements.map((statement) => new PolicyStatement(statement));
}

function buildObserverStatements(table: ITable): PolicyStatement[] {
  const definitions = Object.values(TARGET_DEFINITIONS);
  const targetActions = definitions.flatMap(({ unscopedReadActions = [] }) => unscopedReadActions);
  // Composite alarms are returned only to a caller that may describe `*`.
  const alarmActions = ['cloudwatch:DescribeAlarms', 'cloudwatch:ListAlarmMuteRules', 'cloudwatch:GetMetricStatistics'];
  return [
    allowGetParameter(table, SETTINGS_PARAMETER),
    allowItemAction(table, 'dynamodb:GetItem', [STATE_KEY]),
    ...definitions
      .flatMap((kind) => kind.getObserverStatements(formatLocalArn.bind(null, table), Stack.of(table).partition))
      .map((statement) => new PolicyStatement(statement)),
    buildAllowStatement([...targetActions, ...alarmActions], ['*']),
  ];
}

/** An imported topic does not say whether it is encrypted, and a wrong guess would lose every page. */
export function mayBeEncrypted(topic: ITopic): boolean {
  return !Resource.isOwnedResource(topic) || (topic.node.defaultChild as CfnTopic).kmsMasterKeyId !== undefined;
}

function buildPublishStatements(scope: IConstruct, topics: ITopic[]): PolicyStatement[] {
  const listArns = (subset: ITopic[]): string[] => [...new Set(subset.map((topic) => topic.topicArn))];
  const publish = buildAllowStatement(['sns:Publish'], listArns(topics));
  const encrypted = topics.filter(mayBeEncrypted);
  if (encrypted.length === 0) return [publish];
  const { partition, region } = Stack.of(scope);
  // The key may be known only by an alias, which IAM does not match, so the condition names the topic.
  const conditions = { StringEquals: { 'kms:EncryptionContext:aws:sns:topicArn': listArns(encrypted) } };
  const keyArn = `arn:${partition}:kms:${region}:*:key/*`;
  return [publish, buildAllowStatement(['kms:GenerateDataKey*', 'kms:Decrypt'], [keyArn], conditions)];
}

export function buildTriagePermissions(table: ITable, queues: IQueue[]): PolicyStatement[] {
  const queueArns = queues.map(({ queueArn }) => queueArn);
  return [
    ...buildObserverStatements(table),
    allowItemAction(table, 'dynamodb:Query', [STATE_KEY]),
    buildAllowStatement(['ssm:GetParametersByPath'], [formatLocalArn(table, 'ssm', `parameter${POLICY_PATH}`)]),
    buildAllowStatement(['sqs:SendMessage'], queueArns),
  ];
}

export function buildAdvisorPermissions(queue: IQueue): PolicyStatement[] {
  return [
    allowGetParameter(queue, SETTINGS_PARAMETER, POLICY_PARAMETERS),
    buildAllowStatement(['sts:AssumeRole'], [getRoleArnPattern(queue, 'log-reader')]),
    buildAllowStatement(['sqs:SendMessage'], [queue.queueArn]),
  ];
}

export function buildGatePermissions(
  table: ITable,
  ledger: IBucket,
  executor: IFunction,
  topics: ITopic[],
): PolicyStatement[] {
  return [
    ...buildObserverStatements(table),
    allowGetParameter(table, POLICY_PARAMETERS),
    allowItemAction(table, 'dynamodb:GetItem', [ACTION_REQUEST_KEYS, EVIDENCE_KEYS]),
    allowItemAction(table, 'dynamodb:Query', [STATE_KEY, RECORD_KEYS]),
    allowItemAction(table, 'dynamodb:UpdateItem', [STATE_KEY, RATE_KEYS]),
    allowItemAction(table, 'dynamodb:PutItem', INSERTED_KEYS),
    allowCommitAction(table, 'dynamodb:UpdateItem', [STATE_KEY]),
    allowCommitAction(table, 'dynamodb:PutItem', INSERTED_KEYS),
    buildAllowStatement(['s3:PutObject', 's3:GetObject'], [ledger.arnForObjects(`${LEDGER_PREFIX}*`)]),
    buildAllowStatement(['lambda:InvokeFunction'], [executor.functionArn]),
    ...buildPublishStatements(table, topics),
  ];
}

export function buildAuditorPermissions(table: ITable, ledger: IBucket): PolicyStatement[] {
  return [
    allowGetParameter(table, GATE_PARAMETER),
    allowItemAction(table, 'dynamodb:Query', [STATE_KEY]),
    buildAllowStatement(['s3:ListBucketVersions'], [ledger.bucketArn], {
      StringLike: { 's3:prefix': `${LEDGER_PREFIX}*` },
    }),
    buildAllowStatement(['s3:GetObjectVersion'], [ledger.arnForObjects(`${LEDGER_PREFIX}*`)]),
  ];
}

export function buildCallerPermissions(api: IFunction): PolicyStatement[] {
  return [
    allowGetParameter(api, GATE_PARAMETER),
    buildAllowStatement(['lambda:InvokeFunctionUrl'], [api.functionArn], {
      StringEquals: { 'lambda:FunctionUrlAuthType': 'AWS_IAM' },
    }),
    // A direct invocation could name any caller in its payload.
    buildAllowStatement(['lambda:InvokeFunction'], [api.functionArn], {
      Bool: { 'lambda:InvokedViaFunctionUrl': 'true' },
    }),
  ];
}

export function buildExecutorPermissions(table: ITable): PolicyStatement[] {
  return [
    allowItemAction(table, 'dynamodb:UpdateItem', [ACTION_REQUEST_KEYS]),
    buildAllowStatement(['sts:AssumeRole'], [getRoleArnPattern(table, 'executor')]),
  ];
}
