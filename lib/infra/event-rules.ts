// The EventBridge rules that trigger triage.

import { Duration, Stack } from 'aws-cdk-lib';
import { Rule, RuleTargetInput, Schedule } from 'aws-cdk-lib/aws-events';
import { LambdaFunction, SqsQueue } from 'aws-cdk-lib/aws-events-targets';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { TARGET_DEFINITIONS } from '../targets/definitions.ts';

/** A lost event delays detection by at most 1 minute, because the sweep reads the same state. */
export function addEventRules(scope: Construct, eventQueue: IQueue, triage: IFunction): void {
  // Events forwarded from other accounts keep their source.
  const account = [Stack.of(scope).account];
  new Rule(scope, 'Alarms', {
    eventPattern: { account, source: ['aws.cloudwatch'], detailType: ['CloudWatch Alarm State Change'] },
    targets: [new SqsQueue(eventQueue)],
  });
  for (const { id, pattern } of Object.values(TARGET_DEFINITIONS).flatMap(({ eventRule }) => eventRule ?? []))
    new Rule(scope, id, { eventPattern: { account, ...pattern }, targets: [new SqsQueue(eventQueue)] });
  // The next sweep is the retry.
  const noRetryOptions = { retryAttempts: 0, maxEventAge: Duration.minutes(1) };
  triage.configureAsyncInvoke(noRetryOptions);
  new Rule(scope, 'Sweep', {
    schedule: Schedule.rate(Duration.minutes(1)),
    targets: [new LambdaFunction(triage, { event: RuleTargetInput.fromObject({ sweep: true }), ...noRetryOptions })],
  });
}
