import { App, CfnParameter, Stack } from 'aws-cdk-lib';
import { Annotations, Match } from 'aws-cdk-lib/assertions';
import { Alarm, CompositeAlarm } from 'aws-cdk-lib/aws-cloudwatch';
import { DeploymentControllerType } from 'aws-cdk-lib/aws-ecs';
import { Alias } from 'aws-cdk-lib/aws-lambda';
import { LogGroup } from 'aws-cdk-lib/aws-logs';
import { Construct } from 'constructs';
import { describe, expect, it } from 'vitest';
import { policySchema } from '../../lib/core/model/policy.ts';
import { Protection } from '../../lib/infra/index.ts';
import {
  addAlarm,
  addAlias,
  addFunction,
  addService,
  createStacks,
  formatAllow,
  formatArn,
  formatStatements,
  synthesizeStack,
} from './stacks.ts';

const POLICY = '/healgate/services/checkout';
const namedTarget = { ecs: { cluster: 'shop', service: 'checkout' }, family: 'checkout', roles: [] };
const createEmptyStack = () => new Stack(new App(), 'Shop');
const getExecutorRole = (stack: Stack) =>
  synthesizeStack(stack)
    .listResources('IAM::Role', 'Protect')
    .find(({ id }) => id.includes('ExecutorRole')).Properties;
const listGrants = (stack: Stack) => formatStatements(getExecutorRole(stack).Policies[0].PolicyDocument);
const familyCondition = { ArnLikeIfExists: { 'ecs:task-definition': formatArn('ecs', 'task-definition/checkout:*') } };
const passRoleCondition = { StringEquals: { 'iam:PassedToService': 'ecs-tasks.amazonaws.com' } };
const retained = { DeletionPolicy: 'Retain', UpdateReplacePolicy: 'Retain' };

describe('an ECS service', () => {
  const { gate, shop } = createStacks();
  const checkout = addService(shop, 'checkout');
  const errors = addAlarm(shop, 'Errors');
  errors.node.addDependency(checkout);
  gate.protect(checkout, { alarms: [errors], logGroups: [new LogGroup(shop, 'Logs')], restartBudget: 1 });
  checkout.taskDefinition.obtainExecutionRole();

  it("gets a policy under its construct's id", () => {
    expect(synthesizeStack(shop).readJsonParameter(POLICY)).toMatchObject({
      v: 1,
      name: 'checkout',
      ecs: { cluster: 'shop', service: 'checkoutService.Name' },
      alarms: ['Errors'],
      logGroups: ['Logs'],
      restartBudget: 1,
      executorRole: 'ProtectcheckoutExecutorRole.Arn',
      logReaderRole: 'ProtectcheckoutLogReaderRole.Arn',
    });
  });

  it('gets a role that can update it alone, within its family, with an execution role that came later', () => {
    expect(listGrants(shop)).toEqual([
      formatAllow('ecs:DescribeServices', formatArn('ecs', 'service/shop/checkoutService.Name')),
      formatAllow('ecs:UpdateService', formatArn('ecs', 'service/shop/checkoutService.Name'), familyCondition),
      formatAllow('iam:PassRole', 'checkoutTaskExecutionRole.Arn', passRoleCondition),
      formatAllow('iam:PassRole', 'checkoutTaskTaskRole.Arn', passRoleCondition),
    ]);
  });

  it("trusts only this region's executor with that role", () => {
    expect(getExecutorRole(shop).Path).toBe('/healgate/cn-north-1/executor/');
    expect(getExecutorRole(shop).AssumeRolePolicyDocument.Statement).toEqual([
      {
        Effect: 'Allow',
        Action: 'sts:AssumeRole',
        Principal: { AWS: 'arn:aws-cn:iam::111122223333:root' },
        Condition: {
          ArnLike: { 'aws:PrincipalArn': 'arn:aws-cn:iam::111122223333:role/healgate/cn-north-1/function/executor/*' },
        },
      },
    ]);
  });

  it('keeps its old task definitions', () => {
    expect(synthesizeStack(shop).getResource('ECS::TaskDefinition')).toMatchObject(retained);
  });

  it('produces a warning when CodeDeploy controls it', () => {
    const { gate, shop } = createStacks();
    gate.protect(
      addService(shop, 'checkout', { deploymentController: { type: DeploymentControllerType.CODE_DEPLOY } }),
    );
    Annotations.fromStack(shop).hasWarning('/Shop/checkout', Match.stringLikeRegexp('only escalate'));
  });

  it('can be given by name, and its policy is one that the gate accepts', () => {
    const stack = createEmptyStack();
    new Protection(stack, 'Protect', { name: 'checkout', target: namedTarget, alarms: ['5xx'] });
    const stored = synthesizeStack(stack).readJsonParameter(POLICY);
    expect(policySchema.parse(stored)).toMatchObject(stored);
    // A gate of an earlier release rejects a key that it does not know, so defaults are omitted.
    expect(Object.keys(stored).sort()).toEqual(['alarms', 'ecs', 'executorRole', 'logGroups', 'name', 'v']);
    expect(listGrants(stack)).toEqual([
      formatAllow('ecs:DescribeServices', formatArn('ecs', 'service/shop/checkout')),
      formatAllow('ecs:UpdateService', formatArn('ecs', 'service/shop/checkout'), familyCondition),
    ]);
  });
});

describe('a Lambda alias', () => {
  const { gate, shop } = createStacks();
  gate.protect(addAlias(shop, 'Live'), {
    name: 'pay',
    alarms: [addAlarm(shop, 'Errors', 'pay-errors')],
    rollback: 'confirm',
  });

  it('gets a policy that the gate accepts, once the alias and its alarm exist', () => {
    expect(policySchema.parse(synthesizeStack(shop).readJsonParameter('/healgate/services/pay'))).toMatchObject({
      lambda: { function: 'LiveFunction', alias: 'live' },
      alarms: ['pay-errors'],
      rollback: 'confirm',
    });
    const { getResource } = synthesizeStack(shop);
    expect(getResource('SSM::Parameter').DependsOn).toEqual([
      getResource('CloudWatch::Alarm').id,
      getResource('Lambda::Alias').id,
    ]);
  });

  it("gets a role that can move its function's aliases, and nothing else", () => {
    const resource = formatArn('lambda', 'function:LiveFunction');
    expect(listGrants(shop)).toEqual([
      formatAllow('lambda:GetAlias', resource),
      formatAllow('lambda:UpdateAlias', resource),
    ]);
  });

  it('keeps its old versions', () => {
    expect(synthesizeStack(shop).getResource('Lambda::Version')).toMatchObject(retained);
  });
});

describe('the policy parameter', () => {
  it.each(['say "hi"', 'back\\slash\\', '{{{{a}}}}', '{{{a}}}', '支付 $& 5xx'])(
    'holds the alarm name %s, known now or at deployment',
    (name) => {
      const stack = createEmptyStack();
      const token = new CfnParameter(stack, 'Late').valueAsString;
      const alarms = [name, Alarm.fromAlarmName(stack, 'Imported', token), `"{${token}`];
      new Protection(stack, 'checkout', { target: namedTarget, alarms });
      const { Value } = synthesizeStack(stack, { Late: name }).getParameter(POLICY).Properties;
      expect(JSON.parse(Value).alarms).toEqual([name, name, `"{${name}`]);
      expect(Value).not.toContain('{{');
    },
  );

  it('names alarms from other stacks without referring to those stacks', () => {
    const { gate, stack, shop } = createStacks();
    const errors = addAlarm(stack, 'Errors', 'say "5xx"');
    const any = new CompositeAlarm(stack, 'Any', { alarmRule: errors, compositeAlarmName: 'any' });
    gate.protect(addService(shop, 'checkout'), { alarms: [errors, any] });
    expect(synthesizeStack(shop).readJsonParameter(POLICY).alarms).toEqual(['say "5xx"', 'any']);
    expect(shop.dependencies).toEqual([]);
  });

  it('keeps its logical id when the construct moves', () => {
    const [before, after] = ['Old', 'New'].map((id) => {
      const stack = createEmptyStack();
      new Protection(new Construct(stack, id), 'checkout', { target: namedTarget });
      return synthesizeStack(stack).getParameter(POLICY).id;
    });
    expect(after).toBe(before);
  });

  it('may grow past 4 KB, and is rejected past 8 KB', () => {
    const protect = (letter: string) => {
      const stack = createEmptyStack();
      const alarms = Array.from({ length: 20 }, (_, index) => `${index}${letter.repeat(250)}`);
      new Protection(stack, 'checkout', { target: namedTarget, alarms });
      return synthesizeStack(stack).getParameter(POLICY).Properties;
    };
    expect(protect('e').Tier).toBe('Intelligent-Tiering');
    expect(() => protect('é')).toThrow(/the SSM limit is 8192/);
  });
});

describe('an invalid protection', () => {
  const env = { account: '111122223333', region: 'eu-west-1' };
  const alarms = ['5xx'];

  it.each([
    [
      /\$LATEST, which each deployment overwrites/,
      ({ gate, shop }) =>
        gate.protect(new Alias(shop, 'Live', { aliasName: 'live', version: addFunction(shop, 'Pay').latestVersion }), {
          alarms,
        }),
    ],
    [
      /must name an alias: \$LATEST/,
      ({ shop }) => new Protection(shop, 'pay', { target: { lambda: { function: 'pay', alias: '$LATEST' } }, alarms }),
    ],
    [/bare function/, ({ gate, shop }) => gate.protect(addFunction(shop, 'Pay'), { alarms })],
    [/needs at least one alarm/, ({ gate, shop }) => gate.protect(addAlias(shop, 'pay'))],
    [/"my shop".*\n.*letters, digits/, ({ gate, shop }) => gate.protect(addAlias(shop, 'my shop'), { alarms })],
    [/duration with its unit/, ({ gate, shop }) => gate.protect(addService(shop, 'a'), { soak: '10' })],
    [/Unrecognized key: "alarm"/, ({ gate, shop }) => gate.protect(addService(shop, 'a'), { alarm: [] })],
    [
      /name, not its ARN/,
      ({ gate, shop }) => gate.protect(addService(shop, 'a'), { alarms: [formatArn('cloudwatch', 'alarm:a')] }),
    ],
    [
      /has no fixed name/,
      ({ gate, shop, stack }) => gate.protect(addService(shop, 'a'), { alarms: [addAlarm(stack, 'E')] }),
    ],
    [
      /never find it/,
      ({ gate, shop }) =>
        gate.protect(addService(shop, 'a'), {
          alarms: [Alarm.fromAlarmArn(shop, 'E', formatArn('cloudwatch', 'alarm:a'))],
        }),
    ],
    [
      /only its own account and region/,
      ({ gate, app }) => gate.protect(addService(new Stack(app, 'Far', { env: { ...env, region: 'us-east-1' } }), 'a')),
    ],
    [
      /needs its `family` and `roles`/,
      ({ shop }) => new Protection(shop, 'a', { target: { ...namedTarget, family: '*' } }),
    ],
    [/separate budgets/, ({ shop }) => ['a', 'b'].map((id) => new Protection(shop, id, { target: namedTarget }))],
    [
      /name "a" is already taken by Shop\/a/,
      ({ gate, app, shop }) => [shop, new Stack(app, 'NoEnv')].map((stack) => gate.protect(addService(stack, 'a'))),
    ],
  ])('is rejected with %s', (message, protect) => {
    expect(() => protect(createStacks(undefined, env))).toThrow(message);
  });
});
