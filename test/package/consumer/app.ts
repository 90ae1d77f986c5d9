import { App, Stack } from 'aws-cdk-lib';
import { Code, Function as LambdaFunction, Runtime } from 'aws-cdk-lib/aws-lambda';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { HealingGate, type HealingGateProps } from 'healgate';
import { type Decision, decide } from 'healgate/core';

const app = new App({ outdir: 'cdk.out' });
const stack = new Stack(app, 'Shop');
const alias = new LambdaFunction(stack, 'Checkout', {
  runtime: Runtime.NODEJS_26_X,
  handler: 'index.handler',
  code: Code.fromInline('exports.handler = async () => {};'),
}).addAlias('live');
const errorAlarm = alias.metricErrors().createAlarm(stack, 'Errors', { threshold: 1, evaluationPeriods: 1 });

const gate = new HealingGate(stack, 'Gate', { notify: new Topic(stack, 'Pages') });
gate.protect(alias, { alarms: [errorAlarm] });
app.synth();

export const decideProposal: (...facts: never[]) => Decision = decide;
// These would compile if the package's types resolved to `any`.
// @ts-expect-error
export const invalidProps: HealingGateProps = { notify: 'pages' };
// @ts-expect-error
export const invalidDecision: Decision = 'allow';
