// CloudWatch handlers, backed by a simulated cloud. Each service has one alarm.

import type { DescribeAlarmsInput } from '@aws-sdk/client-cloudwatch';
import type { Cloud } from '../../lib/sim/cloud.ts';
import type { SimulatedService } from '../../lib/sim/service.ts';
import { getPage } from './pagination.ts';
import type { AwsHandlers } from './server.ts';

function toMetricAlarm(service: SimulatedService, cluster: string) {
  const { name, value, since, window } = service.readAlarm();
  const dimensions =
    service.spec.kind === 'ecs' ? { ClusterName: cluster, ServiceName: service.name } : { FunctionName: service.name };
  return {
    AlarmName: name,
    StateValue: value,
    StateTransitionedTimestamp: since / 1000,
    Period: window / 1000,
    MetricName: 'Errors',
    Dimensions: Object.entries(dimensions).map(([Name, Value]) => ({ Name, Value })),
  };
}

export function createAlarmHandlers(cloud: Cloud, cluster: string): AwsHandlers {
  const servicesByAlarm = new Map([...cloud.services.values()].map((service) => [service.alarmName, service]));
  return {
    DescribeAlarms({ AlarmNames = [...servicesByAlarm.keys()], NextToken, MaxRecords = 50 }: DescribeAlarmsInput) {
      const { items, nextToken: nextPageToken } = getPage(AlarmNames, NextToken, MaxRecords);
      return {
        MetricAlarms: items
          .flatMap((name) => servicesByAlarm.get(name) ?? [])
          .map((service) => toMetricAlarm(service, cluster)),
        NextToken: nextPageToken,
      };
    },
    ListAlarmMuteRules: () => ({}),
    GetMetricStatistics: () => ({ Datapoints: [{ Sum: 1 }] }),
  };
}
