import { fileURLToPath } from 'node:url';
import { Duration, type RemovalPolicy, Validations } from 'aws-cdk-lib';
import { type PolicyStatement, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import * as lambda from 'aws-cdk-lib/aws-lambda';
import { LogGroup, RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import { FUNCTION_TIMEOUTS_MS } from '../core/model/resource-names.ts';
import { buildAllowStatement } from './permissions.ts';
import { type FunctionName, getRolePath } from './role-paths.ts';

// This file runs as lib/infra/*.ts under test, and as dist/lib/infra/*.js everywhere else.
const BUNDLES_URL = new URL(
  import.meta.url.endsWith('.ts') ? '../../dist/functions/' : '../../functions/',
  import.meta.url,
);

export interface GateFunctionProps {
  readonly name: FunctionName;
  readonly environment: Record<string, string>;
  readonly statements: readonly PolicyStatement[];
  readonly logRemovalPolicy: RemovalPolicy;
}

/** A prebuilt bundle with its own log group and role. CDK's `grant*` methods allow too many actions, so none is used. */
export class GateFunction extends Construct {
  readonly function: lambda.Function;
  readonly role: Role;

  constructor(scope: Construct, id: string, { name, environment, statements, logRemovalPolicy }: GateFunctionProps) {
    super(scope, id);
    const logGroup = new LogGroup(this, 'Logs', {
      retention: RetentionDays.THREE_MONTHS,
      removalPolicy: logRemovalPolicy,
    });
    this.role = new Role(this, 'Role', {
      assumedBy: new ServicePrincipal('lambda.amazonaws.com'),
      path: getRolePath(this, `function/${name}`),
    });
    const logStatement = buildAllowStatement(['logs:CreateLogStream', 'logs:PutLogEvents'], [logGroup.logGroupArn]);
    for (const statement of [logStatement, ...statements]) this.role.addToPrincipalPolicy(statement);

    this.function = new lambda.Function(this, 'Function', {
      description: `healgate ${name}`,
      code: lambda.Code.fromAsset(fileURLToPath(new URL(name, BUNDLES_URL))),
      handler: 'index.handler',
      runtime: lambda.Runtime.NODEJS_26_X,
      architecture: lambda.Architecture.ARM_64,
      memorySize: 512,
      // The outbox's resend delay assumes one timeout for both functions that send notices.
      timeout: Duration.millis(FUNCTION_TIMEOUTS_MS[name === 'api' ? 'gate' : name]),
      role: this.role,
      logGroup,
      environment,
    });
    Validations.of(this.role).acknowledge({
      id: 'AwsSolutions-IAM5',
      reason:
        'The gate cannot name services, their policies or their roles, or its template would change with each one. ' +
        'Wildcards cover only those, ledger keys, the keys of its topics, and reads that IAM cannot scope.',
    });
    Validations.of(this.function).acknowledge({
      id: 'AwsSolutions-L1',
      reason: 'The runtime is pinned to the one that the bundles are built for.',
    });
  }

  /** `maxConcurrency` limits the function without reserved concurrency, which new accounts reject. */
  consumeQueue(
    queue: IQueue,
    options: { maxConcurrency: number; batchSize?: number; reportBatchItemFailures?: boolean },
  ): void {
    const actions = ['sqs:ReceiveMessage', 'sqs:DeleteMessage', 'sqs:GetQueueAttributes'];
    this.role.addToPrincipalPolicy(buildAllowStatement(actions, [queue.queueArn]));
    this.function.addEventSourceMapping(queue.node.id, { eventSourceArn: queue.queueArn, batchSize: 10, ...options });
  }
}
