import { describe, expect, it } from 'vitest';
import { createCloudWatchAlarms } from '../../lib/aws/alarms.ts';
import { replyWithError, startCannedAws } from './canned-aws.ts';

const buildAlarm = (AlarmName: string, fields: object = {}) => ({
  AlarmName,
  StateValue: 'ALARM',
  StateUpdatedTimestamp: 9,
  StateTransitionedTimestamp: 5,
  ActionsEnabled: true,
  ...fields,
});

it('requests every alarm type, 100 names per call, and paginates', async () => {
  const aws = await startCannedAws({
    DescribeAlarms: ({ AlarmNames, NextToken }) =>
      NextToken ? { MetricAlarms: AlarmNames.map((name: string) => buildAlarm(name)) } : { NextToken: 'n' },
  });
  const names = Array.from({ length: 150 }, (_, index) => `a${index}`);
  expect((await createCloudWatchAlarms().describe([...names, 'a0'])).map(({ name }) => name)).toEqual(names);
  expect(aws.calls).toHaveLength(4);
  expect(aws.calls[0]?.input).toMatchObject({
    MaxRecords: 100,
    AlarmTypes: ['MetricAlarm', 'CompositeAlarm', 'LogAlarm'],
  });
});

it('makes no call for no names, which would describe every alarm in the account', async () => {
  const aws = await startCannedAws({});
  expect(await createCloudWatchAlarms().describe([])).toEqual([]);
  expect(aws.calls).toEqual([]);
});

it('finds the window of metric, metric math, PromQL and log alarms', async () => {
  const ScheduleConfiguration = { ScheduleExpression: 'rate(5 minutes)', StartTimeOffset: 360 };
  await startCannedAws({
    DescribeAlarms: () => ({
      MetricAlarms: [
        buildAlarm('plain', { Period: 60, EvaluationPeriods: 3, ActionsEnabled: false }),
        buildAlarm('math', { EvaluationPeriods: 2, Metrics: [{ Expression: 'm1' }, { MetricStat: { Period: 300 } }] }),
        buildAlarm('promql', {
          EvaluationInterval: 30,
          EvaluationCriteria: { PromQLCriteria: { PendingPeriod: 120 } },
        }),
      ],
      LogAlarms: [
        buildAlarm('log', { QueryResultsToEvaluate: 3, ScheduledQueryConfiguration: { ScheduleConfiguration } }),
      ],
    }),
  });
  const snapshots = await createCloudWatchAlarms().describe(['plain', 'math', 'promql', 'log']);
  expect(snapshots.map(({ window }) => window)).toEqual([180_000, 600_000, 150_000, 960_000]);
  expect(snapshots[0]).toMatchObject({ value: 'ALARM', since: 5000, actionsEnabled: false, suppressed: false });
});

it('uses the longest descendant window for a composite, despite a cycle, and caches it', async () => {
  const children: Record<string, string[]> = { top: ['middle', 'm1'], middle: ['top', 'm5'] };
  const aws = await startCannedAws({
    DescribeAlarms({ AlarmNames, ChildrenOfAlarmName }) {
      const names: string[] = AlarmNames ?? children[ChildrenOfAlarmName];
      const getWindowFields = (name: string) => (AlarmNames ? { Period: 60, EvaluationPeriods: Number(name[1]) } : {});
      return {
        CompositeAlarms: names
          .filter((name) => children[name])
          .map((name) => buildAlarm(name, { ActionsSuppressedBy: 'Alarm' })),
        MetricAlarms: names.filter((name) => !children[name]).map((name) => buildAlarm(name, getWindowFields(name))),
      };
    },
  });
  const alarms = createCloudWatchAlarms();
  expect(await alarms.describe(['top'])).toMatchObject([{ name: 'top', window: 300_000, suppressed: true }]);
  const previousCallCount = aws.calls.length;
  await alarms.describe(['top']);
  expect(aws.calls.length - previousCallCount).toBe(1);
});

it('lists the alarms that an active mute rule covers', async () => {
  const aws = await startCannedAws({
    ListAlarmMuteRules: ({ AlarmName }) => ({
      AlarmMuteRuleSummaries: AlarmName === 'b' ? [{ Status: 'ACTIVE' }] : [],
    }),
  });
  expect(await createCloudWatchAlarms().listMuted(['a', 'b'])).toEqual({ muted: ['b'], errors: new Map() });
  expect(aws.calls[0]?.input.Statuses).toEqual(['ACTIVE']);
});

it('reports a deleted alarm as not muted, and returns each other error without 20 seconds of retries', async () => {
  const replies = {
    deleted: replyWithError('ResourceNotFoundException', 404),
    denied: replyWithError('AccessDenied', 403),
    unsupported: replyWithError('InvalidAction'),
    throttled: replyWithError('LimitExceededException'),
    muted: { AlarmMuteRuleSummaries: [{ Status: 'ACTIVE' }] },
  };
  await startCannedAws({ ListAlarmMuteRules: ({ AlarmName }) => replies[AlarmName] });
  const startTime = performance.now();
  const { muted, errors } = await createCloudWatchAlarms().listMuted(Object.keys(replies));
  expect(performance.now() - startTime).toBeLessThan(10_000);
  expect(muted).toEqual(['muted']);
  expect([...errors.keys()].sort()).toEqual(['denied', 'throttled', 'unsupported']);
}, 30_000);

describe('onset', () => {
  // Times are in seconds since the epoch.
  const SINCE = 6030;
  const buildDatapoint = (start: number, value?: number) => ({
    timestamp: new Date(start * 1000).toISOString().replace('Z', '+0000'),
    value,
  });
  const buildMetricAlarm = (reasonData: unknown, fields: object = {}, name = 'metric') =>
    buildAlarm(name, {
      StateTransitionedTimestamp: SINCE,
      Period: 60,
      EvaluationPeriods: 3,
      Threshold: 5,
      ComparisonOperator: 'GreaterThanThreshold',
      StateReasonData: typeof reasonData === 'string' ? reasonData : JSON.stringify(reasonData),
      ...fields,
    });
  const breaching = { period: 60, threshold: 5, recentDatapoints: [9, 9, 9] };
  const withDatapoints = (...evaluatedDatapoints: object[]) => ({ ...breaching, evaluatedDatapoints });
  const missing = { period: 60, recentDatapoints: [], evaluatedDatapoints: [buildDatapoint(5820)] };
  const metricMath = { Period: undefined, Metrics: [{ Expression: 'm1' }, { MetricStat: { Period: 300 } }] };
  const anomaly = { Threshold: undefined, ComparisonOperator: 'GreaterThanUpperThreshold' };
  const promQl = { EvaluationInterval: 30, EvaluationCriteria: { PromQLCriteria: { PendingPeriod: 120 } } };
  const evaluated = { version: '1.0' };

  it.each([
    ['3 of 3 datapoints', breaching, {}, SINCE - 120],
    ['2 of 3 datapoints', breaching, { DatapointsToAlarm: 2 }, SINCE - 60],
    ['sparse datapoints', { ...breaching, recentDatapoints: [null, 9] }, {}, SINCE],
    ['metric math', { ...breaching, period: 300 }, metricMath, SINCE - 600],
    ['anomaly detection', { period: 60, recentDatapoints: [1, 1, 1] }, anomaly, SINCE - 120],
    ['timestamps', withDatapoints(buildDatapoint(5940, 9), buildDatapoint(5820, 9)), {}, 5880],
    ['a datapoint at the threshold', withDatapoints(buildDatapoint(5880, 9), buildDatapoint(5820, 5)), {}, 5940],
    ['a lower threshold', withDatapoints(buildDatapoint(5820, 1)), { ComparisonOperator: 'LessThanThreshold' }, 5880],
    ['missing data that breaches', missing, { TreatMissingData: 'breaching' }, 5880],
    ['missing data that does not breach', missing, {}, SINCE],
    ['timestamps before the window', withDatapoints(buildDatapoint(0, 9)), {}, SINCE - 180],
    ['timestamps after the transition', withDatapoints(buildDatapoint(9000, 9)), {}, SINCE],
    ['SetAlarmState', undefined, {}, SINCE],
    ['reason data without datapoints', evaluated, {}, SINCE],
    ['malformed reason data', '{', {}, SINCE],
    ['a later configuration update', breaching, { AlarmConfigurationUpdatedTimestamp: SINCE + 1 }, SINCE],
    ['the OK state', breaching, { StateValue: 'OK' }, SINCE],
    ['PromQL', evaluated, promQl, SINCE - 120],
    ['PromQL and SetAlarmState', undefined, promQl, SINCE],
  ])('of a metric alarm with %s', async (_, reasonData, fields, expected) => {
    await startCannedAws({ DescribeAlarms: () => ({ MetricAlarms: [buildMetricAlarm(reasonData, fields)] }) });
    expect(await createCloudWatchAlarms().describe(['metric'])).toMatchObject([{ onset: expected * 1000 }]);
  });

  it.each([
    ['rate(5 minutes)', JSON.stringify(evaluated), SINCE - 300],
    ['rate(5 minutes)', undefined, SINCE],
    ['cron(* * * * ? *)', JSON.stringify(evaluated), SINCE],
  ])('of a log alarm on %s with reason data %s', async (ScheduleExpression, StateReasonData, expected) => {
    const logAlarm = buildAlarm('log', {
      StateTransitionedTimestamp: SINCE,
      StateReasonData,
      QueryResultsToEvaluate: 3,
      QueryResultsToAlarm: 2,
      ScheduledQueryConfiguration: { ScheduleConfiguration: { ScheduleExpression, StartTimeOffset: 900 } },
    });
    await startCannedAws({ DescribeAlarms: () => ({ LogAlarms: [logAlarm] }) });
    expect(await createCloudWatchAlarms().describe(['log'])).toMatchObject([{ onset: expected * 1000 }]);
  });

  const buildComposite = (name: string, AlarmRule: string, trigger?: string, fields: object = {}) => {
    const triggeringAlarms = [{ arn: `arn:aws:cloudwatch:us-east-1:111122223333:alarm:${trigger}` }];
    const StateReasonData = trigger && JSON.stringify({ triggeringAlarms });
    return buildAlarm(name, { StateTransitionedTimestamp: SINCE, AlarmRule, StateReasonData, ...fields });
  };

  function serveComposite(top: ReturnType<typeof buildComposite>) {
    const composites = [
      top,
      buildComposite('nested', 'ALARM(slow)', 'slow'),
      buildComposite('cycle', 'ALARM(top)', 'top'),
    ];
    const metrics = [
      buildMetricAlarm(breaching, {}, 'slow'),
      buildMetricAlarm(breaching, { DatapointsToAlarm: 1, StateTransitionedTimestamp: SINCE - 30 }, 'fast'),
      buildMetricAlarm(breaching, { StateValue: 'OK', StateTransitionedTimestamp: SINCE - 10 }, 'recovered'),
      buildMetricAlarm(breaching, { StateTransitionedTimestamp: SINCE + 60 }, 'later'),
    ];
    return startCannedAws({
      DescribeAlarms({ AlarmNames, ChildrenOfAlarmName }) {
        const rule = composites.find(({ AlarmName }) => AlarmName === ChildrenOfAlarmName)?.AlarmRule;
        const isRequested = ({ AlarmName }) => (AlarmNames ?? rule).includes(AlarmName);
        return { CompositeAlarms: composites.filter(isRequested), MetricAlarms: metrics.filter(isRequested) };
      },
    });
  }

  it.each([
    ['(ALARM("slow") OR ALARM(later)) OR ALARM(recovered)', 'slow', SINCE - 120],
    ['ALARM(slow) AND ALARM(fast)', 'slow', SINCE - 30],
    ['ALARM(slow) AND NOT ALARM(recovered)', 'slow', SINCE - 10],
    ['ALARM(slow) AND ALARM(later)', 'slow', SINCE],
    ['ALARM(slow) OR ALARM(later)', 'later', SINCE],
    ['ALARM(slow) OR ALARM(deleted)', 'deleted', SINCE],
    ['ALARM(nested)', 'nested', SINCE - 120],
    ['ALARM(cycle)', 'cycle', SINCE],
    ['ALARM(slow)', undefined, SINCE],
  ])('of the composite %s triggered by %s', async (rule, trigger, expected) => {
    await serveComposite(buildComposite('top', rule, trigger));
    expect(await createCloudWatchAlarms().describe(['top'])).toMatchObject([{ onset: expected * 1000 }]);
  });

  it.each([
    ['OK', 3],
    ['ALARM', 4],
  ])('of a composite in %s takes %i calls with its window, and then only one', async (StateValue, callCount) => {
    const aws = await serveComposite(buildComposite('top', 'ALARM(slow)', 'slow', { StateValue }));
    const alarms = createCloudWatchAlarms();
    await alarms.describe(['top']);
    expect(aws.calls).toHaveLength(callCount);
    await alarms.describe(['top']);
    expect(aws.calls).toHaveLength(callCount + 1);
  });
});
