// List prices in us-east-1, in dollars, before any free tier.

import { App, Stack } from 'aws-cdk-lib';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { HealingGate } from '../lib/infra/index.ts';
import type { AwsCall } from './aws/server.ts';
import { sumBy } from './collections.ts';
import type { MinuteUsage } from './functions.ts';

const MINUTES_PER_MONTH = 30 * 24 * 60;
const SQS_REQUEST_USD = 0.4e-6;
const CLOUDWATCH_REQUEST_USD = 0.01e-3;
/** A message is sent, received and deleted. DynamoDB bills by the unit, and other calls are free. */
const CALL_USD: Record<string, number> = {
  SendMessageBatch: 3 * SQS_REQUEST_USD,
  PutObject: 0.005e-3,
  Publish: 0.5e-6,
  DescribeAlarms: CLOUDWATCH_REQUEST_USD,
  ListAlarmMuteRules: CLOUDWATCH_REQUEST_USD,
};
const READ_UNIT_USD = 0.125e-6;
const WRITE_UNIT_USD = 0.625e-6;
const INVOCATION_USD = 0.2e-6;
/** 512 MB on arm64. */
const LAMBDA_SECOND_USD = 0.5 * 0.0000133334;
const LOG_KB_USD = 0.5 / 1024 ** 2;
const METRIC_MONTH_USD = 0.3;
const ALARM_METRIC_MONTH_USD = 0.1;

// Assumed, not measured. Calls are assumed not to overlap.
const SECONDS_PER_INVOCATION = 0.1;
const SECONDS_PER_CALL = 0.02;
const LOG_KB_PER_ENTRY = 0.5;
/** Five pollers, each waiting 20 seconds for a message. */
const POLLS_PER_MINUTE = 15;

const getCallCost = ({ operation, readUnits = 0, writeUnits = 0 }: AwsCall) =>
  (CALL_USD[operation] ?? 0) +
  readUnits * READ_UNIT_USD +
  writeUnits * WRITE_UNIT_USD +
  SECONDS_PER_CALL * LAMBDA_SECOND_USD;

export function estimateCost(minutes: readonly MinuteUsage[]): number {
  const invocationCost = INVOCATION_USD + SECONDS_PER_INVOCATION * LAMBDA_SECOND_USD + LOG_KB_PER_ENTRY * LOG_KB_USD;
  return sumBy(
    minutes,
    ({ calls, invocations, logLineCount }) =>
      sumBy(calls, getCallCost) + invocations.length * invocationCost + logLineCount * LOG_KB_PER_ENTRY * LOG_KB_USD,
  );
}

export interface TemplateResource {
  readonly Type: string;
  readonly Properties: { readonly Metrics?: readonly { readonly MetricStat?: unknown }[] };
}

/** Returns the resources of the gate's template, which determine the cost of an idle gate. */
export function synthesizeGateResources(outdir: string): TemplateResource[] {
  const app = new App({ outdir });
  const stack = new Stack(app, 'Bench');
  new HealingGate(stack, 'Gate', { notify: new Topic(stack, 'Notices') });
  return Object.values(app.synth().getStackByName('Bench').template.Resources);
}

export function estimateMonthlyCost(minutes: readonly MinuteUsage[], resources: readonly TemplateResource[]) {
  const listProperties = (type: string) =>
    resources.filter(({ Type }) => Type === `AWS::${type}`).map(({ Properties }) => Properties);
  const alarmMetricCount = sumBy(
    listProperties('CloudWatch::Alarm'),
    ({ Metrics }) => Metrics?.filter((query) => query.MetricStat).length ?? 1,
  );
  return {
    sweeps: (estimateCost(minutes) / minutes.length) * MINUTES_PER_MONTH,
    metrics: new Set(minutes.flatMap(({ metrics }) => metrics)).size * METRIC_MONTH_USD,
    alarms: alarmMetricCount * ALARM_METRIC_MONTH_USD,
    'SQS polling':
      listProperties('Lambda::EventSourceMapping').length * POLLS_PER_MINUTE * MINUTES_PER_MONTH * SQS_REQUEST_USD,
  };
}
