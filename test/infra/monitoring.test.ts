import { Annotations, Match } from 'aws-cdk-lib/assertions';
import { ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { Alias } from 'aws-cdk-lib/aws-kms';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { expect, it } from 'vitest';
import { createStacks, formatAllow, formatArn, formatStatements, synthesizeStack } from './stacks.ts';

const template = synthesizeStack(createStacks((stack) => ({ page: new Topic(stack, 'Pages') })).stack);
const alarms = template.listResources('CloudWatch::Alarm').map(({ Properties }) => Properties);
const formatPublishGrant = (topic: string) =>
  formatAllow('sns:Publish', topic, {
    ArnLike: { 'aws:SourceArn': formatArn('cloudwatch', 'alarm:healgate-*') },
    StringEquals: { 'aws:SourceAccount': '111122223333' },
  });

it('pages on each way in which the gate can fail', () => {
  const listMetrics = (alarm) =>
    (alarm.Metrics?.flatMap(({ MetricStat }) => MetricStat?.Metric ?? []) ?? [alarm]).map(
      ({ MetricName, Dimensions }) => `${Dimensions[0].Value} ${MetricName}`,
    );
  expect(Object.fromEntries(alarms.map((alarm) => [alarm.AlarmName, listMetrics(alarm)]))).toEqual({
    'healgate-silent-sweep': ['healgate Sweeps'],
    'healgate-dead-letters': ['Events', 'Proposals'].map(
      (queue) => `Gate${queue}DeadLetters.QueueName ApproximateNumberOfMessagesVisible`,
    ),
    'healgate-gate-backlog': ['GateProposals.QueueName ApproximateAgeOfOldestMessage'],
    'healgate-triage-errors': ['GateTriageFunction Errors'],
    'healgate-gate-errors': ['GateFunction Errors', 'GateApiFunction Url5xxCount'],
    'healgate-executor-errors': ['GateExecutorFunction Errors', 'GateExecutorFunction AsyncEventsDropped'],
    'healgate-archive-lag': ['healgate UnarchivedRecords'],
    'healgate-unsent-notices': ['healgate UnsentNotices'],
  });
  for (const { AlarmActions } of alarms) expect(AlarmActions).toEqual(['Pages']);
});

it('sets the backlog threshold above two visibility timeouts', () => {
  const { Threshold } = alarms.find(({ AlarmName }) => AlarmName === 'healgate-gate-backlog');
  const visibilityTimeouts = template
    .listResources('SQS::Queue', 'GateProposals')
    .flatMap(({ Properties }) => Properties.VisibilityTimeout ?? []);
  expect(visibilityTimeouts).not.toEqual([]);
  expect(Threshold).toBeGreaterThan(2 * Math.max(...visibilityTimeouts));
});

it('treats missing data as breaching only for the sweep alarm, after a warm-up period', () => {
  expect(alarms.filter(({ TreatMissingData }) => TreatMissingData !== 'notBreaching')).toMatchObject([
    {
      MetricName: 'Sweeps',
      TreatMissingData: 'breaching',
      ComparisonOperator: 'LessThanThreshold',
      Threshold: 1,
      WarmUpConfiguration: { WarmUpPeriodDurationInMinutes: 15 },
    },
  ]);
});

it("leaves a topic that has no policy with SNS's default one", () => {
  expect(template.listResources('SNS::TopicPolicy', 'Pages')).toEqual([]);
});

it('lets its alarms publish to a topic that enforces TLS', () => {
  const { PolicyDocument } = synthesizeStack(createStacks().stack).getResource('SNS::TopicPolicy').Properties;
  expect(formatStatements(PolicyDocument)).toContain(formatPublishGrant('Notices'));
  expect(PolicyDocument.Statement.at(-1).Principal).toEqual({ Service: 'cloudwatch.amazonaws.com' });
});

it('lets its alarms publish to a topic that gets a policy later', () => {
  const { stack } = createStacks((scope) => ({ page: new Topic(scope, 'Pages') }));
  (stack.node.findChild('Pages') as Topic).grantPublish(new ServicePrincipal('events.amazonaws.com'));
  expect(
    formatStatements(synthesizeStack(stack).getResource('SNS::TopicPolicy', 'Pages').Properties.PolicyDocument),
  ).toContain(formatPublishGrant('Pages'));
});

it('warns that an encrypted page topic needs a key that CloudWatch may use', () => {
  const { stack } = createStacks((scope) => ({
    page: new Topic(scope, 'Pages', { masterKey: Alias.fromAliasName(scope, 'Key', 'alias/k') }),
  }));
  Annotations.fromStack(stack).hasWarning('*', Match.stringLikeRegexp('Pages is encrypted'));
});

it('has a dashboard of every alarm only when `dashboard` is set', () => {
  expect(template.listResources('CloudWatch::Dashboard')).toEqual([]);
  const { DashboardBody } = synthesizeStack(createStacks(() => ({ dashboard: true })).stack).getResource(
    'CloudWatch::Dashboard',
  ).Properties;
  expect(JSON.parse(DashboardBody).widgets[0].properties.alarms).toHaveLength(alarms.length);
});
