import * as z from 'zod';
import { createAwsNameSchema } from '../../common/aws-name.ts';
import type { TargetDefinition } from '../types.ts';

const schema = z.strictObject({ cluster: createAwsNameSchema('cluster'), service: createAwsNameSchema('service') });
export type EcsTarget = { kind: 'ecs' } & z.output<typeof schema>;

/** An ECS service made by other means. Whatever deploys it must keep old revisions ACTIVE, or rollbacks are denied. */
export interface NamedService {
  readonly ecs: { readonly cluster: string; readonly service: string };
  /** The task definition family. IAM refuses a rollback to a revision of any other. */
  readonly family: string;
  /** The ARNs of the task role and the execution role. IAM refuses a rollback to a revision that has any other. */
  readonly roles: readonly string[];
}

const [SOURCE, DETAIL_TYPE, GROUP_PREFIX] = ['aws.ecs', 'ECS Task State Change', 'service:'];
const taskEventSchema = z.object({
  source: z.literal(SOURCE),
  'detail-type': z.literal(DETAIL_TYPE),
  detail: z.object({ clusterArn: z.string(), group: z.string().startsWith(GROUP_PREFIX) }),
});

export const ecsDefinition = {
  noun: { singular: 'ECS service', plural: 'ECS services', indefinite: 'an ECS service' },
  schema,
  descriptions: {
    ecs: 'An ECS service.',
    'ecs.cluster': "The cluster's name.",
    'ecs.service': "The service's name in ECS.",
  },
  supportedActions: ['restart', 'rollback'],
  requiresAlarm: false,
  releaseArnPattern: /^arn:[\w-]+:ecs:[\w-]+:\d+:task-definition\/([\w-]+:\d+)$/,
  eventRule: {
    id: 'StoppedTasks',
    pattern: {
      source: [SOURCE],
      detailType: [DETAIL_TYPE],
      // A task that fails its health check is DEACTIVATING for the deregistration delay.
      detail: { lastStatus: ['DEACTIVATING', 'STOPPED'], group: [{ prefix: GROUP_PREFIX }] },
    },
    schema: taskEventSchema.transform(({ detail: { clusterArn, group } }) => ({
      kind: 'ecs' as const,
      cluster: clusterArn.slice(clusterArn.lastIndexOf('/') + 1),
      service: group.slice(GROUP_PREFIX.length),
    })),
  },
  unscopedReadActions: ['ecs:ListTasks', 'ecs:DescribeTaskDefinition'],
  formatAddress: ({ cluster, service }) => `${cluster}/${service}`,
  getBatchKey: ({ cluster }) => cluster,
  getObserverStatements: (formatArn, partition) => [
    { actions: ['ecs:DescribeServices'], resources: [formatArn('ecs', 'service/*')] },
    { actions: ['ecs:DescribeTasks'], resources: [formatArn('ecs', 'task/*')] },
    // A service may pull its image from another account or region.
    { actions: ['ecr:BatchGetImage'], resources: [`arn:${partition}:ecr:*:*:repository/*`] },
  ],
  getExecutorStatements(formatArn, { ecs, family, roles }) {
    const resources = [formatArn('ecs', `service/${ecs.cluster}/${ecs.service}`)];
    // `IfExists`, because a restart names no task definition.
    const familyCondition = {
      ArnLikeIfExists: { 'ecs:task-definition': formatArn('ecs', `task-definition/${family}:*`) },
    };
    const passRoleCondition = { StringEquals: { 'iam:PassedToService': 'ecs-tasks.amazonaws.com' } };
    return [
      { actions: ['ecs:DescribeServices'], resources },
      { actions: ['ecs:UpdateService'], resources, conditions: familyCondition },
      ...(roles.length > 0
        ? [{ actions: ['iam:PassRole'], resources: [...roles], conditions: passRoleCondition }]
        : []),
    ];
  },
} satisfies TargetDefinition<EcsTarget, NamedService>;
