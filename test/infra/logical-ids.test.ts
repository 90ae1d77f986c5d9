// CloudFormation replaces a resource whose logical id changes. That orphans the table and the bucket, detaches the
// managed policies, and fails the deployment for a named alarm or parameter. The expected ids are release 0.1.0's.
import { App, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { describe, expect, it } from 'vitest';
import { addFleet } from '../../lib/infra/fleet.ts';
import { planSchema } from '../../lib/infra/fleet-plan.ts';
import { HealingGate, Protection } from '../../lib/infra/index.ts';
import { Sandbox } from '../../lib/infra/sandbox.ts';

const PINNED_TYPES = new Set([
  'AWS::DynamoDB::Table',
  'AWS::S3::Bucket',
  'AWS::IAM::ManagedPolicy',
  'AWS::SSM::Parameter',
]);

const GATE_LOGICAL_IDS = {
  GateAuditorPolicy6B213D56: 'AWS::IAM::ManagedPolicy',
  GateCallerPolicy7DDB6356: 'AWS::IAM::ManagedPolicy',
  GateLedger9161E82B: 'AWS::S3::Bucket',
  GateTable22C85ABF: 'AWS::DynamoDB::Table',
  HealgateAddresses3ebe3a7059ee: 'AWS::SSM::Parameter',
  HealgateSettings10461b2c5c64: 'AWS::SSM::Parameter',
  HealgateWatcharchivelag: 'AWS::CloudWatch::Alarm',
  HealgateWatchdeadletters: 'AWS::CloudWatch::Alarm',
  HealgateWatchexecutorerrors: 'AWS::CloudWatch::Alarm',
  HealgateWatchgatebacklog: 'AWS::CloudWatch::Alarm',
  HealgateWatchgateerrors: 'AWS::CloudWatch::Alarm',
  HealgateWatchsilentsweep: 'AWS::CloudWatch::Alarm',
  HealgateWatchtriageerrors: 'AWS::CloudWatch::Alarm',
  HealgateWatchunsentnotices: 'AWS::CloudWatch::Alarm',
};

const lambda = { function: 'pay', alias: 'live' };
const ecs = { cluster: 'shop', service: 'checkout' };
const taskDefinition = { family: 'checkout', roles: [] };

/** Maps the logical id of each pinned resource in `stack` to its type. */
function getPinnedResources(stack: Stack): Record<string, string> {
  const resources = Object.entries<{ Type: string; Properties?: { AlarmName?: unknown } }>(
    Template.fromStack(stack).toJSON().Resources,
  );
  return Object.fromEntries(
    resources
      .filter(([, { Type, Properties }]) => PINNED_TYPES.has(Type) || Properties?.AlarmName !== undefined)
      .map(([logicalId, { Type }]) => [logicalId, Type]),
  );
}

function createGateStack() {
  const stack = new Stack(new App(), 'Healgate');
  return { stack, gate: new HealingGate(stack, 'Gate', { notify: new Topic(stack, 'Notices') }) };
}

describe('logical ids of the constructs', () => {
  it('HealingGate keeps its logical ids', () => {
    expect(getPinnedResources(createGateStack().stack)).toEqual(GATE_LOGICAL_IDS);
  });

  it('Sandbox and HealingGate.protect keep their logical ids', () => {
    const { stack, gate } = createGateStack();
    new Sandbox(stack, 'Sandbox', gate);
    expect(getPinnedResources(stack)).toEqual({
      ...GATE_LOGICAL_IDS,
      HealgatePolicyc31c18029f73: 'AWS::SSM::Parameter',
    });
  });

  it('Protection keeps its logical ids', () => {
    const stack = new Stack(new App(), 'Shop');
    new Protection(stack, 'Pay', { name: 'pay', target: { lambda }, alarms: ['pay-errors'] });
    new Protection(stack, 'Checkout', { name: 'checkout', target: { ecs, ...taskDefinition } });
    expect(getPinnedResources(stack)).toEqual({
      HealgatePolicy36fde4c086c3: 'AWS::SSM::Parameter',
      HealgatePolicy79220084f26e: 'AWS::SSM::Parameter',
    });
  });
});

describe('logical ids of healgate deploy', () => {
  function createFleetStack(stackName: string): Stack {
    const app = new App();
    const plan = planSchema.parse({
      env: { account: '111122223333', region: 'us-east-1' },
      config: { services: { checkout: { ecs }, pay: { lambda, alarms: ['pay-errors'] } } },
      definitions: { checkout: taskDefinition },
      stacks: { 'Healgate-Services-1': ['checkout', 'pay'] },
    });
    addFleet(app, plan);
    return Stack.of(app.node.findChild(stackName));
  }

  it('the gate stack keeps its logical ids', () => {
    expect(getPinnedResources(createFleetStack('Healgate'))).toEqual(GATE_LOGICAL_IDS);
  });

  it('a service stack keeps its logical ids', () => {
    expect(getPinnedResources(createFleetStack('Healgate-Services-1'))).toEqual({
      HealgatePolicy36fde4c086c3: 'AWS::SSM::Parameter',
      HealgatePolicy79220084f26e: 'AWS::SSM::Parameter',
    });
  });
});
