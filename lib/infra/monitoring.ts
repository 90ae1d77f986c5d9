import { Annotations, Aspects, Duration, Resource, Stack } from 'aws-cdk-lib';
import * as cloudwatch from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { type ITopic, TopicPolicy } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import { METRIC, METRIC_DIMENSIONS, METRIC_NAMESPACE } from '../core/model/resource-names.ts';
import { formatLocalArn, mayBeEncrypted } from './permissions.ts';
import type { FunctionName } from './role-paths.ts';

const ALARM_PREFIX = 'healgate-';
const period = Duration.minutes(5);

export interface MonitoringProps {
  readonly page: ITopic;
  /** Healing does not need the advisor, so its failures do not page. */
  readonly functions: Record<Exclude<FunctionName, 'advisor'>, IFunction>;
  readonly proposals: IQueue;
  readonly deadLetters: readonly IQueue[];
  readonly dashboard: boolean;
}

/** By default, it fires when its metric is 1 or more in one period. */
interface AlarmDefinition extends Partial<cloudwatch.CreateAlarmOptions> {
  readonly metric: cloudwatch.IMetric;
  readonly alarmDescription: string;
}

function createGateMetric(metricName: string, statistic: string): cloudwatch.Metric {
  const identity = { namespace: METRIC_NAMESPACE, metricName, dimensionsMap: METRIC_DIMENSIONS };
  return new cloudwatch.Metric({ ...identity, statistic, period });
}

function sumMetrics(label: string, metrics: cloudwatch.IMetric[]): cloudwatch.MathExpression {
  const usingMetrics = Object.fromEntries(metrics.map((metric, index) => [`m${index}`, metric]));
  const expression = `SUM([${Object.keys(usingMetrics).join(', ')}])`;
  return new cloudwatch.MathExpression({ expression, usingMetrics, label, period });
}

function defineAlarms({ functions, proposals, deadLetters }: MonitoringProps): Record<string, AlarmDefinition> {
  const { triage, gate, api, executor } = functions;
  const deadLetterCounts = deadLetters.map((queue) => queue.metricApproximateNumberOfMessagesVisible());
  const sumOptions = { statistic: 'Sum', period };
  return {
    'silent-sweep': {
      metric: createGateMetric(METRIC.sweeps, 'Sum'),
      comparisonOperator: cloudwatch.ComparisonOperator.LESS_THAN_THRESHOLD,
      treatMissingData: cloudwatch.TreatMissingData.BREACHING,
      alarmDescription:
        'No sweep has finished for 5 minutes, so incidents may go unhealed and unreported. Watch your services ' +
        "yourself. Check that the Sweep rule is enabled, then read the triage function's log and its throttles.",
    },
    'dead-letters': {
      metric: sumMetrics('Dead letters', deadLetterCounts),
      alarmDescription:
        'A message failed five times and was set aside. Find the cause in the log of the triage or gate function, ' +
        'then purge the dead-letter queue: the sweep finds again whatever still needs healing.',
    },
    'gate-backlog': {
      // A gate that nothing invokes has no errors and no dead letters, and sweeps still succeed.
      metric: proposals.metricApproximateAgeOfOldestMessage({ period }),
      // A message waits 6 minutes after each failure, and the gate pages only at the third.
      threshold: Duration.minutes(15).toSeconds(),
      alarmDescription:
        'A proposal has waited 15 minutes for the gate, so incidents may go unhealed and unreported. Watch your ' +
        "services yourself. Check that the gate function's SQS trigger is enabled, then read its log and its throttles.",
    },
    'triage-errors': {
      metric: triage.metricErrors(sumOptions),
      // The next sweep retries the work of a failed one.
      threshold: 3,
      alarmDescription:
        'The triage function failed three times in 5 minutes, so healing may be late. Read its log, and run ' +
        '`healgate doctor`.',
    },
    'gate-errors': {
      // `Url5xxCount` includes the api function's crashes and timeouts.
      metric: sumMetrics('Gate errors', [gate.metricErrors(sumOptions), api.metric('Url5xxCount', sumOptions)]),
      alarmDescription:
        'The gate or api function crashed, timed out or failed a command. Neither takes an action that it cannot ' +
        'record. Read their logs, and run `healgate doctor`.',
    },
    'executor-errors': {
      // An invocation that is throttled until it expires is dropped, and is not an error.
      metric: sumMetrics('Executor errors', [
        executor.metricErrors(sumOptions),
        executor.metric('AsyncEventsDropped', sumOptions),
      ]),
      alarmDescription:
        'The executor failed or never ran, so an allowed restart or rollback may not have happened. Run ' +
        "`healgate status` to see which, then read the executor function's log and its throttles.",
    },
    'archive-lag': {
      metric: createGateMetric(METRIC.unarchived, 'Minimum'),
      evaluationPeriods: 3,
      alarmDescription:
        'Records have waited 15 minutes for the ledger bucket. Healing goes on, but they have no locked copy yet. ' +
        'Search the gate function\'s log for "Delivery failed", and check the bucket\'s policy.',
    },
    'unsent-notices': {
      metric: createGateMetric(METRIC.unsent, 'Minimum'),
      alarmDescription:
        'Notices have waited 5 minutes, and one may be a page. Run `healgate status`. Search the gate ' +
        'function\'s log for "Delivery failed", and check the policies and keys of both topics.',
    },
  };
}

/** The alarms on the gate itself. They page without running any of the gate's code. */
export class Monitoring extends Construct {
  readonly alarmNames: string[];

  constructor(scope: Construct, id: string, props: MonitoringProps) {
    super(scope, id);
    const entries = Object.entries(defineAlarms(props));
    this.alarmNames = entries.map(([name]) => ALARM_PREFIX + name);
    const alarms = entries.map(([name, options]) => {
      const alarm = new cloudwatch.Alarm(this, name, {
        alarmName: ALARM_PREFIX + name,
        threshold: 1,
        evaluationPeriods: 1,
        treatMissingData: cloudwatch.TreatMissingData.NOT_BREACHING,
        ...options,
      });
      const resource = alarm.node.defaultChild as cloudwatch.CfnAlarm;
      // Otherwise a new gate would page before its first sweep.
      if (options.treatMissingData) resource.warmUpConfiguration = { warmUpPeriodDurationInMinutes: 15 };
      // If moving the construct changed the logical id, CloudFormation would create the name a second time, and fail.
      resource.overrideLogicalId(`HealgateWatch${name.replaceAll('-', '')}`);
      alarm.addAlarmAction(new SnsAction(props.page));
      return alarm;
    });
    this.grantAlarmPublish(props.page);
    if (props.dashboard) this.addDashboard(alarms);
  }

  private grantAlarmPublish(page: ITopic): void {
    const statement = new PolicyStatement({
      sid: 'HealgateAlarms',
      principals: [new ServicePrincipal('cloudwatch.amazonaws.com')],
      actions: ['sns:Publish'],
      resources: [page.topicArn],
      conditions: {
        ArnLike: { 'aws:SourceArn': formatLocalArn(this, 'cloudwatch', `alarm:${ALARM_PREFIX}*`) },
        StringEquals: { 'aws:SourceAccount': Stack.of(this).account },
      },
    });
    // SNS's default policy allows the account's alarms. Adding a first policy would lock out other publishers.
    Aspects.of(page).add({
      visit(node) {
        if (node instanceof TopicPolicy) node.document.addStatements(statement);
      },
    });
    if (Resource.isOwnedResource(page) && mayBeEncrypted(page)) {
      Annotations.of(this).addWarningV2(
        'healgate:encrypted-page-topic',
        `${page.node.path} is encrypted. The alarms on the gate reach it only if its key's policy allows ` +
          'cloudwatch.amazonaws.com kms:Decrypt and kms:GenerateDataKey*, which alias/aws/sns cannot.',
      );
    }
  }

  private addDashboard(alarms: cloudwatch.Alarm[]): void {
    const actions = new cloudwatch.GraphWidget({
      title: 'Restarts and rollbacks',
      left: [createGateMetric(METRIC.actions, 'Sum')],
    });
    const graphs = alarms.map((alarm) => new cloudwatch.AlarmWidget({ title: alarm.node.id, alarm }));
    new cloudwatch.Dashboard(this, 'Dashboard', {
      widgets: [[new cloudwatch.AlarmStatusWidget({ title: 'The gate', alarms, width: 24 })], [actions, ...graphs]],
    });
  }
}
