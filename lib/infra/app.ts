// The CDK app of `cdk deploy` in a clone: a gate and the sandbox service.

import { App, CfnOutput, type CfnResource, Stack } from 'aws-cdk-lib';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { EmailSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import * as z from 'zod';
import { GATE_STACK } from '../core/model/resource-names.ts';
import { STACK_MARKERS } from './fleet-plan.ts';
import { HealingGate } from './healing-gate.ts';
import { Sandbox } from './sandbox.ts';
import { validateProps } from './validate.ts';

const app = new App();
const stack = new Stack(app, GATE_STACK, { description: STACK_MARKERS.gate });

function getContextValue<T>(key: string, schema: z.ZodType<T>): T | undefined {
  // The command line gives context as text, and cdk.json as JSON.
  const text = app.node.tryGetContext(key)?.toString();
  return validateProps(stack, schema.optional(), text, `the context value \`${key}\``);
}

const ephemeral = getContextValue('ephemeral', z.stringbool()) ?? false;
const operator = getContextValue('operator', z.string());
const email = getContextValue('email', z.email());

const notify = new Topic(stack, 'Notices', { enforceSSL: true });
if (email) notify.addSubscription(new EmailSubscription(email));
new CfnOutput(stack, 'NoticeTopic', { value: notify.topicArn, description: 'Subscribe to this to hear from the gate' });

const gate = new HealingGate(stack, 'Gate', {
  notify,
  ephemeral,
  proposers: operator === undefined ? {} : { operator: { principal: operator, role: 'operator' } },
});
new Sandbox(stack, 'Sandbox', gate);

if (ephemeral) {
  // The CDK's function that empties the bucket would create a log group that no stack owns. Its failures still show in
  // the stack's events. It serves every bucket of a stack, so the gate's construct can't make this choice.
  const role = stack.node.findChild('Custom::S3AutoDeleteObjectsCustomResourceProvider').node.findChild('Role');
  (role as CfnResource).addPropertyDeletionOverride('ManagedPolicyArns');
}
