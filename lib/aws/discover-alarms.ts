// Matches a region's metric alarms to discovered targets, and flags those that may not measure health.

import { CloudWatchClient, type Metric, type MetricAlarm, paginateDescribeAlarms } from '@aws-sdk/client-cloudwatch';
import { CLIENT_CONFIG } from '../sdk/clients.ts';
import { collectPages, requireField } from '../sdk/responses.ts';
import { TARGET_DISCOVERIES } from '../targets/discoveries.ts';
import type { DiscoveredTarget } from '../targets/discovery-base.ts';

export interface AlarmSuggestion {
  readonly name: string;
  /** Why the user should review the alarm before using it. */
  readonly doubt?: string | undefined;
}

export interface MonitoredTarget extends DiscoveredTarget {
  readonly alarms: readonly AlarmSuggestion[];
}

const UTILIZATION_METRIC = /Utiliz|Reserv/i;
const TRAFFIC_METRIC = /^(RequestCount|Invocations$|ConcurrentExecutions$|Network[RT]xBytes$|DesiredTaskCount$)/;

function isAutoscaling({ AlarmName, AlarmActions, OKActions, InsufficientDataActions }: MetricAlarm): boolean {
  const actions = [AlarmActions, OKActions, InsufficientDataActions].flat();
  return Boolean(AlarmName?.startsWith('TargetTracking-')) || actions.some((arn) => arn?.includes(':scalingPolicy:'));
}

/** Omits the metrics of other accounts, whose dimensions may match a target in `account`. */
function getAlarmMetrics(alarm: MetricAlarm, account: string): Metric[] {
  if (alarm.MetricName) return [alarm];
  return (alarm.Metrics ?? []).flatMap(({ MetricStat, AccountId = account }) =>
    AccountId === account ? (MetricStat?.Metric ?? []) : [],
  );
}

const getDimensions = ({ Dimensions = [] }: Metric): Record<string, string | undefined> =>
  Object.fromEntries(Dimensions.map(({ Name, Value }) => [Name, Value]));

function getMetricSubject(metric: Metric): string | [] {
  const subjects = Object.values(TARGET_DISCOVERIES).map((kind) => kind.getMetricSubject(getDimensions(metric)));
  return subjects.find(Boolean) ?? [];
}

function getAlarmWarning(alarm: MetricAlarm, metrics: readonly Metric[], targetCount: number): string | undefined {
  const matchesEveryMetric = (pattern: RegExp): boolean =>
    metrics.every(({ MetricName = '' }) => pattern.test(MetricName));
  if (matchesEveryMetric(UTILIZATION_METRIC) && alarm.ComparisonOperator?.startsWith('LessThan'))
    return 'fires on low utilisation, which is not a failure';
  if (matchesEveryMetric(TRAFFIC_METRIC)) return 'measures traffic, not health';
  if (metrics.some((metric) => getDimensions(metric).ExecutedVersion)) return 'watches one version, not the live one';
  return targetCount > 1 ? `covers ${targetCount} services, and cannot say which one is failing` : undefined;
}

export async function discoverAlarms(
  services: readonly DiscoveredTarget[],
  account: string,
): Promise<MonitoredTarget[]> {
  const client = new CloudWatchClient(CLIENT_CONFIG);
  const pages = paginateDescribeAlarms({ client, pageSize: 100 }, { AlarmTypes: ['MetricAlarm'] });
  const monitoredTargets = services.map((service) => ({ ...service, alarms: [] as AlarmSuggestion[] }));
  const targetsBySubject = new Map<string, typeof monitoredTargets>();
  for (const service of monitoredTargets)
    for (const subject of service.metricSubjects) targetsBySubject.getOrInsert(subject, []).push(service);
  for (const alarm of await collectPages(pages, (page) => page.MetricAlarms)) {
    if (isAutoscaling(alarm)) continue;
    const metrics = getAlarmMetrics(alarm, account);
    const coveredTargets = new Set(
      metrics.flatMap(getMetricSubject).flatMap((subject) => targetsBySubject.get(subject) ?? []),
    );
    const name = requireField(alarm.AlarmName, "an alarm's name");
    for (const { alarms } of coveredTargets)
      alarms.push({ name, doubt: getAlarmWarning(alarm, metrics, coveredTargets.size) });
  }
  return monitoredTargets;
}
