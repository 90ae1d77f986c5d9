import {
  CloudWatchClient,
  type CompositeAlarm,
  type DescribeAlarmsInput,
  type LogAlarm,
  type MetricAlarm,
  paginateDescribeAlarms,
  paginateListAlarmMuteRules,
} from '@aws-sdk/client-cloudwatch';
import pMap from 'p-map';
import QuickLRU from 'quick-lru';
import * as z from 'zod';
import { MINUTE_MS, parseDurationMs, SECOND_MS } from '../common/duration.ts';
import { parseJson } from '../common/json.ts';
import { SECONDARY_READ_RETRY_MS } from '../common/retry.ts';
import type { AlarmSnapshot } from '../core/model/observation.ts';
import type { Alarms } from '../healing/ports.ts';
import { callInBatches } from '../sdk/batches.ts';
import { CLIENT_CONFIG, FAN_OUT_OPTIONS } from '../sdk/clients.ts';
import { collectPages, ignoreErrors, requireField } from '../sdk/responses.ts';
import { runWithRetryDeadline } from '../sdk/retry.ts';

const ALARMS_PER_CALL = 100;

interface AlarmEntry {
  readonly name: string;
  readonly alarm: MetricAlarm | LogAlarm | CompositeAlarm;
  /** In milliseconds. `undefined` for a composite alarm. */
  readonly window: number | undefined;
}

function getMetricWindowMs(alarm: MetricAlarm): number {
  const promQl = alarm.EvaluationCriteria?.PromQLCriteria;
  if (promQl) {
    const delaySeconds = Math.max(promQl.PendingPeriod ?? 0, promQl.RecoveryPeriod ?? 0);
    return (delaySeconds + (alarm.EvaluationInterval ?? 0)) * SECOND_MS;
  }
  // An alarm on metric math has its periods in its queries.
  const periods = (alarm.Metrics ?? []).map((query) => query.Period ?? query.MetricStat?.Period ?? 0);
  return Math.max(alarm.Period ?? 0, ...periods) * (alarm.EvaluationPeriods ?? 1) * SECOND_MS;
}

/** `undefined` unless the schedule is a `rate()` expression. */
function getQueryIntervalMs(alarm: LogAlarm): number | undefined {
  const expression = alarm.ScheduledQueryConfiguration?.ScheduleConfiguration?.ScheduleExpression;
  const rate = /^rate\((\d+) +([mhd])/.exec(expression ?? '');
  return rate ? parseDurationMs(`${rate[1]}${rate[2]}`) : undefined;
}

/** The oldest evaluated result is `QueryResultsToEvaluate - 1` intervals old, and covers `StartTimeOffset` before that. */
function getLogWindowMs(alarm: LogAlarm): number {
  const schedule = alarm.ScheduledQueryConfiguration?.ScheduleConfiguration;
  const lookbackMs = (schedule?.StartTimeOffset ?? 0) * SECOND_MS;
  const intervalMs = getQueryIntervalMs(alarm) ?? lookbackMs;
  return ((alarm.QueryResultsToEvaluate ?? 1) - 1) * intervalMs + Math.max(intervalMs, lookbackMs);
}

function toAlarmEntry(alarm: AlarmEntry['alarm'], window?: number): AlarmEntry {
  return { name: requireField(alarm.AlarmName, "an alarm's name"), alarm, window };
}

function getTransitionTime({ name, alarm }: AlarmEntry): number {
  // StateUpdatedTimestamp also moves when the value stays the same.
  return requireField(alarm.StateTransitionedTimestamp ?? alarm.StateUpdatedTimestamp, `the time of ${name}`).getTime();
}

// An onset that is too early would prevent a bad release's rollback, so every estimate is at or after the true onset.

/** The fields of `StateReasonData` that locate an onset. */
const reasonDataSchema = z.looseObject({
  /** In seconds. For metric math, the period of the evaluated expression. */
  period: z.number().positive().optional(),
  threshold: z.number().optional(),
  recentDatapoints: z.array(z.number().nullable()).optional(),
  /** `timestamp` is the start of the period. A missing datapoint has no `value`. */
  evaluatedDatapoints: z.array(z.object({ timestamp: z.string(), value: z.number().nullish() })).optional(),
  triggeringAlarms: z.array(z.object({ arn: z.string() })).optional(),
});
type ReasonData = z.output<typeof reasonDataSchema>;

/** `undefined` if the state was set by SetAlarmState, which leaves no data, or if the data is malformed. */
function parseReasonData({ StateReasonData }: AlarmEntry['alarm']): ReasonData | undefined {
  const reasonData = reasonDataSchema.safeParse(parseJson(StateReasonData ?? '')).data;
  return reasonData && Object.keys(reasonData).length > 0 ? reasonData : undefined;
}

/** `undefined` if there is no static threshold to compare `value` with, as in anomaly detection. */
function isBreaching(alarm: MetricAlarm, value: number | null, threshold: number | undefined): boolean | undefined {
  if (value === null) return alarm.TreatMissingData === 'breaching';
  if (threshold === undefined) return undefined;
  switch (alarm.ComparisonOperator) {
    case 'GreaterThanThreshold':
      return value > threshold;
    case 'GreaterThanOrEqualToThreshold':
      return value >= threshold;
    case 'LessThanThreshold':
      return value < threshold;
    case 'LessThanOrEqualToThreshold':
      return value <= threshold;
    default:
      return undefined;
  }
}

function estimateMetricOnset(alarm: MetricAlarm, reasonData: ReasonData, since: number): number {
  const promQl = alarm.EvaluationCriteria?.PromQLCriteria;
  if (promQl) return since - (promQl.PendingPeriod ?? 0) * SECOND_MS;
  const {
    period = alarm.Period,
    threshold = alarm.Threshold,
    recentDatapoints = [],
    evaluatedDatapoints = [],
  } = reasonData;
  if (period === undefined) return since;
  const periodMs = period * SECOND_MS;
  const breachStartTimes = evaluatedDatapoints
    .filter(({ value = null }) => isBreaching(alarm, value, threshold))
    .map(({ timestamp }) => Date.parse(timestamp))
    .filter(Number.isFinite);
  if (breachStartTimes.length > 0) return Math.min(...breachStartTimes) + periodMs;
  // On sparse data, CloudWatch can alarm with fewer breaching datapoints than DatapointsToAlarm.
  const breachCount = Math.min(
    alarm.DatapointsToAlarm ?? alarm.EvaluationPeriods ?? 1,
    recentDatapoints.filter((value) => isBreaching(alarm, value, threshold) !== false).length,
  );
  return since - Math.max(0, breachCount - 1) * periodMs;
}

function estimateLogOnset(alarm: LogAlarm, since: number): number {
  return since - ((alarm.QueryResultsToAlarm ?? 1) - 1) * (getQueryIntervalMs(alarm) ?? 0);
}

/** Whether a composite's `rule` consists only of `ALARM(child)` terms joined by OR. */
function isDisjunction(rule: string): boolean {
  return /^(?:[\s()]|OR)*$/.test(rule.replace(/\bALARM\s*\(\s*(?:"[^"]*"\s*|[^()"]*)\)/g, ''));
}

const toAlarmName = (arn: string): string => arn.replace(/^arn:(?:[^:]*:){4}alarm:/, '');

function toAlarmSnapshot(entry: AlarmEntry, window: number, onset: number): AlarmSnapshot {
  const { name, alarm } = entry;
  return {
    name,
    value: requireField(alarm.StateValue, `the state of ${name}`),
    since: getTransitionTime(entry),
    onset,
    window,
    actionsEnabled: alarm.ActionsEnabled ?? true,
    suppressed: 'ActionsSuppressedBy' in alarm && Boolean(alarm.ActionsSuppressedBy),
  };
}

export function createCloudWatchAlarms(): Alarms {
  const client = new CloudWatchClient(CLIENT_CONFIG);
  const compositeWindows = new QuickLRU<string, number>({ maxSize: 2000, maxAge: 15 * MINUTE_MS });
  // Keyed by transition, whose onset never changes.
  const compositeOnsets = new QuickLRU<string, number>({ maxSize: 2000 });

  function queryAlarms(input: DescribeAlarmsInput): Promise<AlarmEntry[]> {
    return collectPages(paginateDescribeAlarms({ client, pageSize: ALARMS_PER_CALL }, input), (page) => [
      ...(page.MetricAlarms ?? []).map((alarm) => toAlarmEntry(alarm, getMetricWindowMs(alarm))),
      ...(page.LogAlarms ?? []).map((alarm) => toAlarmEntry(alarm, getLogWindowMs(alarm))),
      ...(page.CompositeAlarms ?? []).map((alarm) => toAlarmEntry(alarm)),
    ]);
  }

  function describeByName(names: readonly string[]): Promise<AlarmEntry[]> {
    return callInBatches([...new Set(names)], ALARMS_PER_CALL, (batch) =>
      queryAlarms({ AlarmNames: batch, AlarmTypes: ['MetricAlarm', 'CompositeAlarm', 'LogAlarm'] }),
    );
  }

  /** Composites can form a cycle, so each alarm is visited once. */
  async function getLongestDescendantWindowMs(composite: string, visitedNames: Set<string>): Promise<number> {
    // With ChildrenOfAlarmName, DescribeAlarms returns only names and states.
    const children = await queryAlarms({ ChildrenOfAlarmName: composite });
    const names = children.map(({ name }) => name).filter((name) => !visitedNames.has(name));
    for (const name of names) visitedNames.add(name);
    const windows = await pMap(
      await describeByName(names),
      (child) => child.window ?? getLongestDescendantWindowMs(child.name, visitedNames),
      FAN_OUT_OPTIONS,
    );
    return Math.max(0, ...windows);
  }

  async function getCompositeWindowMs({ name, alarm }: AlarmEntry): Promise<number> {
    const cacheKey = `${alarm.AlarmConfigurationUpdatedTimestamp?.getTime()} ${name}`;
    const cachedWindow = compositeWindows.get(cacheKey);
    if (cachedWindow !== undefined) return cachedWindow;
    const window = await getLongestDescendantWindowMs(name, new Set([name]));
    compositeWindows.set(cacheKey, window);
    return window;
  }

  /** The latest onset among the children that put the composite in ALARM, or `since` if they can't be identified. */
  async function readCompositeOnset(
    entry: AlarmEntry,
    reasonData: ReasonData,
    ancestors: readonly string[],
  ): Promise<number> {
    const since = getTransitionTime(entry);
    const names = new Set(reasonData.triggeringAlarms?.map(({ arn }) => toAlarmName(arn)));
    if (names.size === 0) return since;
    // Under AND, NOT or AT_LEAST, the rule also depends on children that did not trigger the transition.
    if (!isDisjunction((entry.alarm as CompositeAlarm).AlarmRule ?? ''))
      for (const { name } of await queryAlarms({ ChildrenOfAlarmName: entry.name })) names.add(name);
    const children = await describeByName([...names]);
    // A child that was deleted, or that changed state later, no longer shows its state at the transition.
    if (children.length < names.size || children.some((child) => getTransitionTime(child) > since)) return since;
    if (!children.some(({ alarm }) => alarm.StateValue === 'ALARM')) return since;
    return Math.max(...(await pMap(children, (child) => getOnset(child, [...ancestors, entry.name]), FAN_OUT_OPTIONS)));
  }

  /** Calls CloudWatch only for a composite in ALARM, once for each transition. `ancestors` detects a cycle. */
  async function getOnset(entry: AlarmEntry, ancestors: readonly string[] = []): Promise<number> {
    const { name, alarm, window } = entry;
    const since = getTransitionTime(entry);
    if (alarm.StateValue !== 'ALARM' || ancestors.includes(name)) return since;
    const reasonData = parseReasonData(alarm);
    // After an update, the configuration may differ from the one that was evaluated.
    if (!reasonData || (alarm.AlarmConfigurationUpdatedTimestamp?.getTime() ?? 0) > since) return since;
    if (window === undefined) {
      const key = `${since} ${name}`;
      const onset = compositeOnsets.get(key) ?? (await readCompositeOnset(entry, reasonData, ancestors));
      compositeOnsets.set(key, onset);
      return onset;
    }
    const estimate =
      'ScheduledQueryConfiguration' in alarm
        ? estimateLogOnset(alarm, since)
        : estimateMetricOnset(alarm, reasonData, since);
    // The caller of SetAlarmState can supply any StateReasonData, so the estimate is limited to the alarm's window.
    return Math.min(since, Math.max(since - window, estimate));
  }

  async function listIfMuted(name: string): Promise<string[]> {
    const pages = paginateListAlarmMuteRules({ client }, { AlarmName: name, Statuses: ['ACTIVE'] });
    const rules = collectPages(pages, (page) => page.AlarmMuteRuleSummaries);
    // The alarm may have been deleted since it was described.
    return (await ignoreErrors(rules, 'ResourceNotFoundException'))?.length ? [name] : [];
  }

  return {
    async describe(names) {
      return pMap(
        await describeByName(names),
        async (entry) =>
          toAlarmSnapshot(entry, entry.window ?? (await getCompositeWindowMs(entry)), await getOnset(entry)),
        FAN_OUT_OPTIONS,
      );
    },
    async listMuted(names) {
      const errors = new Map<string, Error>();
      const listIsolatingError = (name: string): Promise<string[]> =>
        listIfMuted(name).catch((error: Error) => {
          errors.set(name, error);
          return [];
        });
      const muted = await runWithRetryDeadline(SECONDARY_READ_RETRY_MS, () =>
        pMap(names, listIsolatingError, FAN_OUT_OPTIONS),
      );
      return { muted: muted.flat(), errors };
    },
  };
}
