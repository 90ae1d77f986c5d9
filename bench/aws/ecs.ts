// ECS and ECR handlers, backed by a simulated cloud. Each family has a repository of its own.

import type { ListServicesRequest } from '@aws-sdk/client-ecs';
import { getArnSuffix } from '../../lib/sdk/responses.ts';
import type { Cloud } from '../../lib/sim/cloud.ts';
import type { SimulatedService } from '../../lib/sim/service.ts';
import { ACCOUNT, REGION } from './identity.ts';
import { getPage } from './pagination.ts';
import type { AwsHandlers } from './server.ts';

const ARN_PREFIX = `arn:aws:ecs:${REGION}:${ACCOUNT}`;
const IMAGE_DIGEST = `sha256:${'1'.repeat(64)}`;
const toSeconds = (timeMs: number | null) => (timeMs === null ? undefined : timeMs / 1000);

function toEcsService(service: SimulatedService) {
  const snapshot = service.read();
  const primary = {
    id: snapshot.deployment,
    status: 'PRIMARY',
    runningCount: snapshot.running,
    rolloutState: snapshot.rolloutPhase,
    createdAt: toSeconds(snapshot.deployedAt),
    updatedAt: toSeconds(snapshot.changedAt),
  };
  return {
    serviceName: service.name,
    status: 'ACTIVE',
    taskDefinition: snapshot.release,
    desiredCount: snapshot.desired,
    createdAt: toSeconds(snapshot.createdAt),
    deployments: [primary, { status: 'ACTIVE', runningCount: snapshot.runningOld }],
  };
}

function toTaskDefinition(release: string) {
  return {
    taskDefinitionArn: `${ARN_PREFIX}:task-definition/${release}`,
    status: 'ACTIVE',
    containerDefinitions: [{ image: `${ACCOUNT}.dkr.ecr.${REGION}.amazonaws.com/${release}@${IMAGE_DIGEST}` }],
  };
}

export function createEcsHandlers(cloud: Cloud, cluster: string): AwsHandlers {
  const services = [...cloud.services.values()].filter(({ spec }) => spec.kind === 'ecs');
  const arns = services.map(({ name }) => `${ARN_PREFIX}:service/${cluster}/${name}`);
  return {
    ListClusters: () => ({ clusterArns: [`${ARN_PREFIX}:cluster/${cluster}`] }),
    ListServices({ nextToken, maxResults = 10 }: ListServicesRequest) {
      const { items, nextToken: nextPageToken } = getPage(arns, nextToken, maxResults);
      return { serviceArns: items, nextToken: nextPageToken };
    },
    DescribeServices: ({ services }: { services: string[] }) => ({
      services: services.map((arn) => toEcsService(cloud.service(getArnSuffix(arn)))),
    }),
    DescribeTaskDefinition: ({ taskDefinition }: { taskDefinition: string }) => ({
      taskDefinition: toTaskDefinition(getArnSuffix(taskDefinition)),
    }),
    ListTasks: () => ({ taskArns: [] }),
    UpdateService: ({ service, taskDefinition }: { service: string; taskDefinition: string }) =>
      cloud.service(service).deploy(getArnSuffix(taskDefinition)),
    BatchGetImage: () => ({ images: [{ imageId: { imageDigest: IMAGE_DIGEST } }] }),
    DescribeRepositories: () => ({ repositories: [{ imageTagMutability: 'IMMUTABLE' }] }),
  };
}
