import { DescribeRepositoriesCommand, ECRClient, type Repository } from '@aws-sdk/client-ecr';
import {
  DescribeServicesCommand,
  DescribeTaskDefinitionCommand,
  ECSClient,
  paginateListClusters,
  paginateListServices,
  type Service,
} from '@aws-sdk/client-ecs';
import pMap from 'p-map';
import { isActionAllowed, matchesPattern } from '../../doctor/iam-policy.ts';
import { SERVICES_PER_CALL, splitIntoBatches } from '../../sdk/batches.ts';
import { CLIENT_CONFIG, FAN_OUT_OPTIONS } from '../../sdk/clients.ts';
import { collectPages, getArnSuffix, ignoreErrors, requireField } from '../../sdk/responses.ts';
import {
  type DiscoveredTarget,
  mapWithProgress,
  type ProgressCallback,
  type TargetDiscovery,
} from '../discovery-base.ts';
import { ECR_IMAGE } from '../images.ts';
import type { EcsTarget } from './definition.ts';

async function discoverTargets(onProgress: ProgressCallback): Promise<DiscoveredTarget[]> {
  const client = new ECSClient(CLIENT_CONFIG);
  const region = await client.config.region();
  const paginatorConfig = { client, pageSize: 100 };

  async function listServiceBatches(arn: string): Promise<{ cluster: string; services: string[] }[]> {
    const cluster = getArnSuffix(arn);
    const listing = collectPages(paginateListServices(paginatorConfig, { cluster }), (page) => page.serviceArns);
    const arns = (await ignoreErrors(listing, 'ClusterNotFoundException')) ?? [];
    return splitIntoBatches(arns, SERVICES_PER_CALL).map((services) => ({ cluster, services }));
  }

  async function describeBatch(batch: { cluster: string; services: string[] }): Promise<[string, Service][]> {
    const reply = await ignoreErrors(client.send(new DescribeServicesCommand(batch)), 'ClusterNotFoundException');
    const failure = reply?.failures?.find(({ reason }) => reason !== 'MISSING');
    if (failure) throw new Error(`could not describe ${failure.arn}: ${failure.reason}`);
    return (reply?.services ?? [])
      .filter(({ status }) => status === 'ACTIVE')
      .map((service) => [batch.cluster, service]);
  }

  async function listLogGroups(taskDefinition: string | undefined): Promise<string[]> {
    if (!taskDefinition) return [];
    // ECS returns ClientException for a deleted task definition.
    const reply = await ignoreErrors(
      client.send(new DescribeTaskDefinitionCommand({ taskDefinition })),
      'ClientException',
    );
    return (reply?.taskDefinition?.containerDefinitions ?? [])
      .toSorted((a, b) => Number(a.essential === false) - Number(b.essential === false))
      .flatMap(({ logConfiguration: { logDriver, options = {} } = {} }) =>
        logDriver === 'awslogs' && (options['awslogs-region'] ?? region) === region
          ? (options['awslogs-group'] ?? [])
          : [],
      );
  }

  const clusters = await collectPages(paginateListClusters(paginatorConfig, {}), (page) => page.clusterArns);
  const batches = (await pMap(clusters, listServiceBatches, FAN_OUT_OPTIONS)).flat();
  const services = (await pMap(batches, describeBatch, FAN_OUT_OPTIONS)).flat();
  return mapWithProgress(services, onProgress, async ([cluster, service]) => {
    const taskSets = service.taskSets ?? [];
    const definition = service.taskDefinition ?? taskSets.find(({ status }) => status === 'PRIMARY')?.taskDefinition;
    const controller = service.deploymentController?.type;
    const targetGroups = [service, ...taskSets]
      .flatMap(({ loadBalancers }) => loadBalancers ?? [])
      .flatMap((balancer) => [balancer.targetGroupArn, balancer.advancedConfiguration?.alternateTargetGroupArn])
      .flatMap((arn) => arn?.split(':').at(-1) ?? []);
    const name = requireField(service.serviceName, "a service's name");
    return {
      target: { kind: 'ecs', cluster, service: name },
      names: [name, `${cluster}-${name}`],
      metricSubjects: [`ecs ${cluster} ${name}`, ...targetGroups.map((group) => `group ${group}`)],
      logGroups: [...new Set(await listLogGroups(definition))],
      externalController: controller === 'ECS' ? undefined : controller,
    };
  });
}

export function createEcsInspection() {
  const ecs = new ECSClient(CLIENT_CONFIG);
  const registries = new Map<string, ECRClient>();
  const repositories = new Map<string, Promise<Repository | undefined>>();

  async function describeRepository(registryId: string, region: string, name: string): Promise<Repository | undefined> {
    const client = registries.getOrInsertComputed(region, () => new ECRClient({ ...CLIENT_CONFIG, region }));
    const call = client.send(new DescribeRepositoriesCommand({ registryId, repositoryNames: [name] }));
    const reply = await ignoreErrors(call, 'RepositoryNotFoundException');
    return reply && requireField(reply.repositories?.[0], `the repository ${name}`);
  }

  return {
    /** `roles` are the task role and the execution role. */
    async describeRevision(release: string) {
      const { taskDefinition } = await ecs.send(new DescribeTaskDefinitionCommand({ taskDefinition: release }));
      const arn = requireField(taskDefinition?.taskDefinitionArn, `the ARN of ${release}`);
      const [, partition, , , account] = arn.split(':');
      // A revision may give a role by its bare name.
      const toRoleArn = (role: string): string =>
        role.startsWith('arn:') ? role : `arn:${partition}:iam::${account}:role/${role}`;
      const roles = [taskDefinition?.taskRoleArn, taskDefinition?.executionRoleArn].flatMap((role) => role || []);
      return { arn, roles: [...new Set(roles.map(toRoleArn))] };
    },

    async isTagMutable(image: string) {
      const { account, region, repository: name, tag = 'latest', digest } = ECR_IMAGE.exec(image)?.groups ?? {};
      if (!account || !region || !name || digest) return false;
      const address = `${name} in ${account}, ${region}`;
      const described = repositories.getOrInsertComputed(address, () => describeRepository(account, region, name));
      const repository = await described.catch((error: unknown) => {
        repositories.delete(address);
        throw error;
      });
      if (!repository) return false;
      const filters = repository.imageTagMutabilityExclusionFilters ?? [];
      const isExcluded = filters.some(({ filter = '' }) => matchesPattern(filter, tag));
      return (
        requireField(repository.imageTagMutability, `the mutability of ${address}`).startsWith('MUTABLE') !== isExcluded
      );
    },
  };
}

export const ecsDiscovery: TargetDiscovery<EcsTarget, ReturnType<typeof createEcsInspection>> = {
  progressLabel: 'Reading ECS services',
  checks: [
    {
      name: 'controller',
      level: 'fail',
      problem: 'the gate can only escalate under this deployment controller',
      fix: "Move the service to the ECS controller, or rely on its own controller's rollback.",
      findProblems: async ({ externalController }) => externalController,
    },
  ],
  discoverTargets,
  getMetricSubject: ({ ClusterName, ServiceName, TargetGroup }) =>
    ClusterName && ServiceName ? `ecs ${ClusterName} ${ServiceName}` : TargetGroup && `group ${TargetGroup}`,
  findMissingResource({ cluster, service }, snapshot) {
    if (!snapshot) return `ECS service ${cluster}/${service}`;
    return snapshot.release === 'none' ? `task set of ${cluster}/${service}` : undefined;
  },
  async readProtectionProps(inspection, release) {
    return { family: release.replace(/:\d+$/, ''), roles: (await inspection.describeRevision(release)).roles };
  },
  async listRoleGaps(inspection, { cluster, service }, release, statements) {
    const { arn, roles } = await inspection.describeRevision(release);
    const serviceArn = arn.replace(/task-definition\/.*/, `service/${cluster}/${service}`);
    const isDeployAllowed = isActionAllowed(statements, 'ecs:UpdateService', serviceArn, {
      'ecs:task-definition': arn,
    });
    const deniedRoles = roles.filter((role) => !isActionAllowed(statements, 'iam:PassRole', role));
    return [
      ...(isDeployAllowed ? [] : [`may not deploy ${release}`]),
      ...deniedRoles.map((role) => `may not pass ${role} (${release})`),
    ];
  },
  isImageMutable: (inspection, image) => inspection.isTagMutable(image),
};
