// Test stacks, and a template reader that resolves intrinsic functions as CloudFormation would.
import { App, type Environment, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { Alarm, Metric } from 'aws-cdk-lib/aws-cloudwatch';
import { Vpc } from 'aws-cdk-lib/aws-ec2';
import * as ecs from 'aws-cdk-lib/aws-ecs';
import * as lambda from 'aws-cdk-lib/aws-lambda';
import { Topic } from 'aws-cdk-lib/aws-sns';
import type { Construct } from 'constructs';
import { HealingGate, type HealingGateProps } from '../../lib/infra/index.ts';

export function createStacks(props: (stack: Stack) => Partial<HealingGateProps> = () => ({}), env?: Environment) {
  const app = new App({ context: { '@aws-cdk/core:validateAgainstDefaultRules': true } });
  const stack = new Stack(app, 'Healgate', { env });
  const notify = new Topic(stack, 'Notices', { enforceSSL: true });
  const gate = new HealingGate(stack, 'Gate', { notify, ...props(stack) });
  const shop = new Stack(app, 'Shop', { env });
  // A stack may not be empty.
  new Topic(shop, 'Orders');
  return { app, stack, gate, shop };
}

export function addService(scope: Construct, id: string, props: Partial<ecs.FargateServiceProps> = {}) {
  const vpc = Vpc.fromVpcAttributes(scope, `${id}Vpc`, {
    vpcId: 'vpc-12345678',
    availabilityZones: ['a'],
    privateSubnetIds: ['subnet-12345678'],
    privateSubnetRouteTableIds: ['rtb-12345678'],
  });
  const cluster = ecs.Cluster.fromClusterAttributes(scope, `${id}Cluster`, { clusterName: 'shop', vpc });
  const taskDefinition = new ecs.FargateTaskDefinition(scope, `${id}Task`, { family: id });
  taskDefinition.addContainer('app', { image: ecs.ContainerImage.fromRegistry('app') });
  return new ecs.FargateService(scope, id, { cluster, taskDefinition, minHealthyPercent: 100, ...props });
}

export function addFunction(scope: Construct, id: string) {
  const code = lambda.Code.fromInline('exports.handler = () => {}');
  return new lambda.Function(scope, id, { code, handler: 'index.handler', runtime: lambda.Runtime.NODEJS_26_X });
}

export function addAlias(scope: Construct, id: string) {
  return new lambda.Alias(scope, id, {
    aliasName: 'live',
    version: addFunction(scope, `${id}Function`).currentVersion,
  });
}

export function addAlarm(scope: Construct, id: string, alarmName?: string) {
  const metric = new Metric({ namespace: 'Shop', metricName: 'Errors' });
  return new Alarm(scope, id, { metric, threshold: 1, evaluationPeriods: 1, alarmName });
}

const PSEUDO_PARAMETERS = { 'AWS::Partition': 'aws-cn', 'AWS::Region': 'cn-north-1', 'AWS::AccountId': '111122223333' };

/** The stack's resources as deployed in China. A reference reads as its logical id, less the hash. */
export function synthesizeStack(stack: Stack, parameters: Record<string, string> = {}) {
  const values: Record<string, string> = { ...PSEUDO_PARAMETERS, ...parameters };
  const stripHash = (id: string) => id.replace(/[0-9A-F]{8}$/, '');
  const resources = JSON.parse(JSON.stringify(Template.fromStack(stack).toJSON().Resources), (_key, node) => {
    if (node?.Ref) return values[node.Ref] ?? stripHash(node.Ref);
    if (node?.['Fn::GetAtt']) return `${stripHash(node['Fn::GetAtt'][0])}.${node['Fn::GetAtt'][1]}`;
    if (node?.['Fn::Join']) return node['Fn::Join'][1].join(node['Fn::Join'][0]);
    if (node?.['Fn::Split']) return node['Fn::Split'][1].split(node['Fn::Split'][0]);
    return node;
  });
  const listResources = (type: string, prefix = '') =>
    Object.keys(resources)
      .filter((id) => resources[id].Type === `AWS::${type}` && id.startsWith(prefix))
      .map((id) => ({ id, ...resources[id] }));
  const getResource = (type: string, prefix = '') => {
    const matches = listResources(type, prefix);
    if (matches.length !== 1) throw new Error(`expected 1 ${type} with prefix "${prefix}", found ${matches.length}`);
    return matches[0];
  };
  const getParameter = (name: string) =>
    listResources('SSM::Parameter').find(({ Properties }) => Properties.Name === name);
  return {
    listResources,
    getResource,
    getParameter,
    readJsonParameter: (name: string) => JSON.parse(getParameter(name).Properties.Value),
  };
}

type Statement = { Effect: string; Action: string | string[]; Resource: string | string[]; Condition?: object };

/** One sorted line for each action on each resource, however CDK grouped them. */
export function formatStatements({ Statement }: { Statement: Statement[] }) {
  return Statement.flatMap(({ Effect, Action, Resource, Condition }) =>
    [Action]
      .flat()
      .flatMap((action) => [Resource].flat().map((resource) => formatStatement(Effect, action, resource, Condition))),
  ).sort();
}

export function formatStatement(effect: string, action: string, resource: string, condition?: object) {
  return [effect, action, resource, JSON.stringify(condition)].join(' ').trim();
}

export const formatAllow = (action: string, resource: string, condition?: object) =>
  formatStatement('Allow', action, resource, condition);
export const formatArn = (service: string, resource: string) =>
  `arn:aws-cn:${service}:cn-north-1:111122223333:${resource}`;
