import { Duration, RemovalPolicy, Validations } from 'aws-cdk-lib';
import { TreatMissingData } from 'aws-cdk-lib/aws-cloudwatch';
import { Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import * as lambda from 'aws-cdk-lib/aws-lambda';
import { LogGroup, RetentionDays } from 'aws-cdk-lib/aws-logs';
import { Construct } from 'constructs';
import { SANDBOX } from '../core/model/resource-names.ts';
import type { HealingGate } from './healing-gate.ts';

const HANDLER_SOURCE = `exports.handler = async () => {
  if (process.env.${SANDBOX.fault}) throw new Error(process.env.${SANDBOX.fault});
  return 'ok';
};`;

/** A protected service that exists to be broken by `healgate drill`. */
export class Sandbox extends Construct {
  constructor(scope: Construct, id: string, gate: HealingGate) {
    super(scope, id);
    const logGroup = new LogGroup(this, 'Logs', {
      retention: RetentionDays.ONE_WEEK,
      removalPolicy: RemovalPolicy.DESTROY,
    });
    // Lambda's managed policy would let a late log line create the group again after the stack is gone.
    const role = new Role(this, 'Role', { assumedBy: new ServicePrincipal('lambda.amazonaws.com') });
    logGroup.grantWrite(role);
    const service = new lambda.Function(this, 'Function', {
      description: 'The service that `healgate drill` breaks',
      code: lambda.Code.fromInline(HANDLER_SOURCE),
      handler: 'index.handler',
      runtime: lambda.Runtime.NODEJS_26_X,
      architecture: lambda.Architecture.ARM_64,
      role,
      logGroup,
    });
    (service.node.defaultChild as lambda.CfnFunction).overrideLogicalId(SANDBOX.function);
    Validations.of(service).acknowledge({ id: 'AwsSolutions-L1', reason: "The runtime is pinned to the gate's." });

    const alias = service.addAlias('live');
    const errorAlarm = alias.metricErrors({ period: Duration.minutes(1) }).createAlarm(this, 'Errors', {
      threshold: 1,
      evaluationPeriods: 1,
      // There is no traffic between drills, and the gate does not count INSUFFICIENT_DATA as health.
      treatMissingData: TreatMissingData.NOT_BREACHING,
    });
    // This retains the versions, as a rollback needs. Lambda still deletes them with their function.
    const monitored = { alarms: [errorAlarm], logGroups: [logGroup] };
    gate.protect(alias, { name: SANDBOX.service, ...monitored, soak: '2m', verify: '2m' });
  }
}
