// The names of the alarms and log groups that a policy lists.
import { Arn, ArnFormat, Resource, Stack } from 'aws-cdk-lib';
import type { CfnAlarm, IAlarm } from 'aws-cdk-lib/aws-cloudwatch';
import type { CfnLogGroup, ILogGroup } from 'aws-cdk-lib/aws-logs';
import type { IConstruct } from 'constructs';
import { escapeToken } from './json-parameter.ts';
import { requireSameEnvironment } from './same-environment.ts';
import { throwConstructError } from './validate.ts';

export function getAlarmName(scope: IConstruct, alarm: IAlarm | string): string {
  if (typeof alarm === 'string') return escapeToken(alarm);
  // An imported alarm's `env` is that of the importing stack, whatever its ARN says.
  const { account = alarm.env.account, region = alarm.env.region } = Resource.isOwnedResource(alarm)
    ? alarm.env
    : Arn.split(alarm.alarmArn, ArnFormat.COLON_RESOURCE_NAME);
  requireSameEnvironment(scope, { node: alarm.node, env: { account, region } }, 'the gate would never find it.');
  return resolveName(scope, alarm, alarm.alarmName, (alarm.node.defaultChild as CfnAlarm)?.alarmName);
}

export function getLogGroupName(scope: IConstruct, group: ILogGroup | string): string {
  if (typeof group === 'string') return group;
  requireSameEnvironment(scope, group, 'the gate would never find it.');
  return resolveName(scope, group, group.logGroupName, (group.node.defaultChild as CfnLogGroup)?.logGroupName);
}

/** Prefers `declaredName` to `reference`: it can be validated at synthesis, and adds no cross-stack dependency. */
function resolveName(scope: IConstruct, resource: IAlarm | ILogGroup, reference: string, fixedName?: string): string {
  if (!Resource.isOwnedResource(resource)) return escapeToken(reference);
  const name: unknown = Stack.of(resource).resolve(fixedName);
  if (typeof name === 'string') return name;
  if (Stack.of(resource) !== Stack.of(scope)) {
    throwConstructError(
      scope,
      `${resource.node.path} is in another stack and has no fixed name. A reference to it would add a stack ` +
        'dependency, often a cyclic one. Give it a name, or define it and the Protection in one stack.',
    );
  }
  // A name that CloudFormation generates needs no escaping.
  return name === undefined ? reference : escapeToken(reference);
}
