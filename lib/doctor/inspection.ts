// The AWS reads that only `healgate doctor` makes.

import { CloudWatchClient, GetMetricStatisticsCommand } from '@aws-sdk/client-cloudwatch';
import { GetRolePolicyCommand, IAMClient, paginateListRolePolicies } from '@aws-sdk/client-iam';
import { paginateListSubscriptionsByTopic, SNSClient } from '@aws-sdk/client-sns';
import { GetQueueAttributesCommand, SQSClient } from '@aws-sdk/client-sqs';
import pMap from 'p-map';
import { MINUTE_MS, SECOND_MS } from '../common/duration.ts';
import { parseStoredJson } from '../core/model/deserialize.ts';
import { METRIC, METRIC_DIMENSIONS } from '../core/model/resource-names.ts';
import { CLIENT_CONFIG, FAN_OUT_OPTIONS, QUEUE_CLIENT_CONFIG } from '../sdk/clients.ts';
import { collectPages, getArnSuffix, ignoreErrors, requireField } from '../sdk/responses.ts';
import { createTargetInspection, type TargetInspection } from '../targets/discoveries.ts';
import { policyDocumentSchema, type Statement } from './iam-policy.ts';

export interface Inspection extends TargetInspection {
  /** Both counts are 0 if the topic does not exist. */
  countSubscriptions(topic: string): Promise<{ confirmed: number; pending: number }>;
  getQueueLength(url: string): Promise<number>;
  countSweeps(namespace: string, startTime: number, endTime: number): Promise<number>;
  /** Reads the role's inline policies. Returns `undefined` if the role does not exist. */
  listRoleStatements(role: string): Promise<Statement[] | undefined>;
}

export function createInspection(): Inspection {
  const sns = new SNSClient(CLIENT_CONFIG);
  const sqs = new SQSClient(QUEUE_CLIENT_CONFIG);
  const metrics = new CloudWatchClient(CLIENT_CONFIG);
  const iam = new IAMClient(CLIENT_CONFIG);

  return {
    ...createTargetInspection(),
    async countSubscriptions(topic) {
      const pages = paginateListSubscriptionsByTopic({ client: sns }, { TopicArn: topic });
      const listed = collectPages(pages, (page) => page.Subscriptions);
      const subscriptions = (await ignoreErrors(listed, 'NotFoundException')) ?? [];
      const arns = subscriptions.map(({ SubscriptionArn = '' }) => SubscriptionArn);
      // An inactive subscription has `PendingConfirmation` or `Deleted` instead of an ARN.
      return {
        confirmed: arns.filter((arn) => arn.startsWith('arn:')).length,
        pending: arns.filter((arn) => /^pending/i.test(arn)).length,
      };
    },

    async getQueueLength(url) {
      const { Attributes } = await sqs.send(
        new GetQueueAttributesCommand({ QueueUrl: url, AttributeNames: ['ApproximateNumberOfMessages'] }),
      );
      return Number(requireField(Attributes?.ApproximateNumberOfMessages, `the length of ${url}`));
    },

    async countSweeps(namespace, startTime, endTime) {
      const { Datapoints = [] } = await metrics.send(
        new GetMetricStatisticsCommand({
          Namespace: namespace,
          MetricName: METRIC.sweeps,
          Dimensions: Object.entries(METRIC_DIMENSIONS).map(([Name, Value]) => ({ Name, Value })),
          StartTime: new Date(startTime),
          EndTime: new Date(endTime),
          Period: MINUTE_MS / SECOND_MS,
          Statistics: ['Sum'],
        }),
      );
      return Datapoints.reduce((sum, { Sum = 0 }) => sum + Sum, 0);
    },

    async listRoleStatements(role) {
      const RoleName = getArnSuffix(role);
      const listed = collectPages(paginateListRolePolicies({ client: iam }, { RoleName }), (page) => page.PolicyNames);
      const names = await ignoreErrors(listed, 'NoSuchEntityException');
      const readStatements = async (PolicyName: string): Promise<Statement[]> => {
        const description = `the policy ${PolicyName} of ${RoleName}`;
        const { PolicyDocument } = await iam.send(new GetRolePolicyCommand({ RoleName, PolicyName }));
        const json = decodeURIComponent(requireField(PolicyDocument, description));
        return [parseStoredJson(policyDocumentSchema, json, description).Statement].flat();
      };
      return names && (await pMap(names, readStatements, FAN_OUT_OPTIONS)).flat();
    },
  };
}
