// Writes CloudWatch alarm states and metrics, since the emulator evaluates no alarm and runs no function.
import {
  type CloudWatchClient,
  PutMetricAlarmCommand,
  type PutMetricAlarmInput,
  PutMetricDataCommand,
  SetAlarmStateCommand,
  type StateValue,
} from '@aws-sdk/client-cloudwatch';

/** Creates an alarm on one minute's errors, and returns the function that sets its state. */
export async function putAlarm(client: CloudWatchClient, AlarmName: string, changes?: Partial<PutMetricAlarmInput>) {
  await client.send(
    new PutMetricAlarmCommand({
      AlarmName,
      Namespace: 'Shop',
      MetricName: 'Errors',
      Statistic: 'Sum',
      Period: 60,
      EvaluationPeriods: 1,
      Threshold: 1,
      ComparisonOperator: 'GreaterThanThreshold',
      ...changes,
    }),
  );
  return (StateValue: StateValue) =>
    client.send(new SetAlarmStateCommand({ AlarmName, StateValue, StateReason: 'set by a test' }));
}

/** Writes the metric that Lambda would for calls to an alias. */
export async function putInvocations(
  client: CloudWatchClient,
  calls: { function: string; alias: string; count: number; at: number },
) {
  const Dimensions = [
    { Name: 'FunctionName', Value: calls.function },
    { Name: 'Resource', Value: `${calls.function}:${calls.alias}` },
  ];
  const MetricData = [{ MetricName: 'Invocations', Dimensions, Value: calls.count, Timestamp: new Date(calls.at) }];
  await client.send(new PutMetricDataCommand({ Namespace: 'AWS/Lambda', MetricData }));
}
