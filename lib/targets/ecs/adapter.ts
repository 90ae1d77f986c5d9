import {
  type Container,
  type ContainerDefinition,
  type Deployment,
  DescribeServicesCommand,
  DescribeTaskDefinitionCommand,
  DescribeTasksCommand,
  ECSClient,
  type ECSServiceException,
  type Failure,
  paginateListTasks,
  type Service,
  type Task,
  type TaskDefinition,
  type TaskSet,
  UpdateServiceCommand,
} from '@aws-sdk/client-ecs';
import pMap from 'p-map';
import QuickLRU from 'quick-lru';
import { systemClock } from '../../aws/clock.ts';
import { isThrottlingError } from '../../common/retry.ts';
import type { ActionRequest } from '../../core/model/action-request.ts';
import type { InstanceFailure, TargetSnapshot } from '../../core/model/observation.ts';
import { blockAllActions } from '../../core/model/proposal.ts';
import type { Actuator } from '../../healing/ports.ts';
import { callInBatches, SERVICES_PER_CALL, splitIntoBatches } from '../../sdk/batches.ts';
import { CLIENT_CONFIG, type Credentials, FAN_OUT_OPTIONS, SINGLE_ATTEMPT_CONFIG } from '../../sdk/clients.ts';
import { collectPages, getArnSuffix, hasErrorName, ignoreErrors, requireField } from '../../sdk/responses.ts';
import { toExecutionResult } from '../execution-result.ts';
import { createImageResolver } from '../images.ts';
import type { DescribeResult, TargetAdapter } from '../types.ts';
import type { EcsTarget } from './definition.ts';

/** 128 plus SIGTERM, and 128 plus SIGKILL. */
const STOP_SIGNAL_EXIT_CODES = [143, 137];
const TASKS_PER_CALL = 100;
const CLUSTER_NOT_FOUND = 'ClusterNotFoundException';

/** ECS reports failures inside a 200. Only MISSING means that the resource does not exist. */
const isMissing = ({ reason }: Failure): boolean => reason === 'MISSING';

const toFailureError = ({ arn, reason }: Failure): Error => new Error(`ECS could not describe ${arn}: ${reason}`);

function checkFailures(failures: readonly Failure[] = []): void {
  const failure = failures.find((entry) => !isMissing(entry));
  if (failure) throw toFailureError(failure);
}

function toSnapshot(service: Service): TargetSnapshot {
  // Under CodeDeploy or an external controller, task sets replace deployments.
  const deployments: (Deployment | TaskSet)[] = service.deployments?.length
    ? service.deployments
    : (service.taskSets ?? []);
  const primary = deployments.find(({ status }) => status === 'PRIMARY');
  const controller = service.deploymentController?.type ?? 'ECS';
  const isExternal = controller === 'CODE_DEPLOY' || controller === 'EXTERNAL';
  const definition = service.taskDefinition ?? primary?.taskDefinition;
  const updateTimes = deployments.flatMap(({ updatedAt }) => updatedAt?.getTime() ?? []);
  // A service with task sets may have none yet.
  const requireValue = (value: string | undefined, fieldName: string): string =>
    controller === 'ECS' ? requireField(value, `the ${fieldName} of ${service.serviceName}`) : (value ?? 'none');
  return {
    release: getArnSuffix(requireValue(definition, 'task definition')),
    deployment: requireValue(primary?.id, 'primary deployment'),
    deployedAt: primary?.createdAt?.getTime() ?? null,
    changedAt: updateTimes.length > 0 ? Math.max(...updateTimes) : null,
    createdAt: service.createdAt?.getTime() ?? null,
    desired: service.desiredCount ?? 0,
    running: primary?.runningCount ?? 0,
    runningOld: deployments.reduce((sum, other) => sum + (other === primary ? 0 : (other.runningCount ?? 0)), 0),
    rolloutPhase: (primary && 'rolloutState' in primary && primary.rolloutState) || null,
    blockedActions: blockAllActions(isExternal ? 'controller' : null),
    ...(isExternal && { externalController: controller }),
  };
}

/** A DRAINING or INACTIVE service has been deleted, though ECS still describes it. */
function toDescribeResult(service: Service): DescribeResult {
  try {
    return requireField(service.status, `the status of ${service.serviceName}`) === 'ACTIVE'
      ? toSnapshot(service)
      : null;
  } catch (error) {
    return error as Error;
  }
}

/** Makes one DescribeServices call, and throws if the call fails. The results are in the order of `names`. */
async function describeBatch(client: ECSClient, cluster: string, names: string[]): Promise<DescribeResult[]> {
  const command = new DescribeServicesCommand({ cluster, services: names });
  const reply = await ignoreErrors(client.send(command), CLUSTER_NOT_FOUND);
  const results = new Map<string, DescribeResult>();
  // An entry that identifies no requested service may concern any service that the reply omits.
  let unattributedError: Error | null = null;
  for (const failure of reply?.failures ?? []) {
    const name = getArnSuffix(failure.arn ?? '');
    const result = isMissing(failure) ? null : toFailureError(failure);
    if (names.includes(name)) results.set(name, result);
    else unattributedError ??= result;
  }
  for (const service of reply?.services ?? []) {
    const name = service.serviceName;
    if (name === undefined) unattributedError ??= new Error("AWS's reply lacks a service's name");
    // A deleted service can share its name with an active one.
    else results.set(name, toDescribeResult(service) ?? results.get(name) ?? null);
  }
  return names.map((name) => (results.has(name) ? (results.get(name) ?? null) : unattributedError));
}

/** A 4xx reply, or a 200 that the SDK cannot deserialize, may be caused by one service. A 5xx or a timeout is not. */
function mayConcernOneService(error: unknown): boolean {
  const statusCode = (error as Partial<ECSServiceException>).$metadata?.httpStatusCode;
  return statusCode !== undefined && statusCode < 500;
}

/** Like `describeBatch`, but throws only for throttling. */
async function describeBatchIsolatingErrors(
  client: ECSClient,
  cluster: string,
  names: string[],
): Promise<DescribeResult[]> {
  try {
    return await describeBatch(client, cluster, names);
  } catch (error) {
    if (isThrottlingError(error)) throw error;
    if (names.length === 1 || !mayConcernOneService(error)) return names.map(() => error as Error);
    // IAM denies the whole call if it denies any one service.
    return callInBatches(names, 1, (batch) => describeBatchIsolatingErrors(client, cluster, batch));
  }
}

async function describeServices(client: ECSClient, targets: readonly EcsTarget[]): Promise<DescribeResult[]> {
  const calls = [...Map.groupBy(targets, ({ cluster }) => cluster)].flatMap(([cluster, group]) =>
    splitIntoBatches([...new Set(group.map(({ service }) => service))], SERVICES_PER_CALL).map((batch) => ({
      cluster,
      batch,
    })),
  );
  const results = new Map<string, DescribeResult>();
  await pMap(
    calls,
    async ({ cluster, batch }) => {
      const batchResults = await describeBatchIsolatingErrors(client, cluster, batch);
      for (const [index, result] of batchResults.entries()) results.set(`${cluster}/${batch[index]}`, result);
    },
    FAN_OUT_OPTIONS,
  );
  return targets.map(({ cluster, service }) => results.get(`${cluster}/${service}`) ?? null);
}

async function describeTaskDefinition(client: ECSClient, release: string): Promise<TaskDefinition | undefined> {
  try {
    const reply = await client.send(new DescribeTaskDefinitionCommand({ taskDefinition: release }));
    return requireField(reply.taskDefinition, `the task definition ${release}`);
  } catch (error) {
    // ECS has no error of its own for a revision that does not exist.
    if (hasErrorName(error, 'ClientException') && /unable to describe task definition/i.test(error.message))
      return undefined;
    throw error;
  }
}

async function listTasks(client: ECSClient, target: EcsTarget, status: 'RUNNING' | 'STOPPED'): Promise<string[]> {
  const input = { cluster: target.cluster, serviceName: target.service, desiredStatus: status };
  const arns = collectPages(paginateListTasks({ client }, input), (page) => page.taskArns);
  return [...new Set(await ignoreErrors(arns, CLUSTER_NOT_FOUND, 'ServiceNotFoundException'))];
}

function describeTasks(client: ECSClient, cluster: string, arns: readonly string[]): Promise<Task[]> {
  return callInBatches(arns, TASKS_PER_CALL, async (tasks) => {
    const reply = await client.send(new DescribeTasksCommand({ cluster, tasks }));
    checkFailures(reply.failures);
    return reply.tasks ?? [];
  });
}

/** DELETED comes after STOPPED in the task lifecycle. ECS is eventually consistent, so `stoppedAt` may be set after `lastStatus`. */
const hasStopped = ({ lastStatus, stoppedAt }: Task): boolean =>
  (lastStatus === 'STOPPED' || lastStatus === 'DELETED') && stoppedAt !== undefined;

const getTaskRelease = (task: Task): string =>
  getArnSuffix(requireField(task.taskDefinitionArn, "a task's definition"));

/** A failed health check has the same `stopCode` as a scale-in. Only `stoppedReason` distinguishes them. */
const hasFailedHealthCheck = ({ stoppedReason = '' }: Task): boolean =>
  /^Task failed (ELB|container) health checks/.test(stoppedReason);

/** An unhealthy task stays DEACTIVATING for the deregistration delay, and its cause needs no exit code. */
const hasFinalCause = (task: Task): boolean =>
  hasStopped(task) || (task.desiredStatus === 'STOPPED' && hasFailedHealthCheck(task));

/** For a failed health check it is `stoppingAt`, which is the same before and after the task has stopped. */
function getFailureTime(task: Task): number {
  const time = hasFailedHealthCheck(task) ? (task.stoppingAt ?? task.stoppedAt) : task.stoppedAt;
  return time?.getTime() ?? systemClock.now();
}

const isOutOfMemory = (reason = ''): boolean => reason.startsWith('OutOfMemory');

/** Why a stopped task counts as a failure; `null` for exit code 0, scale-in, a deployment, Spot or `StopTask`. */
export function getFailureCause(task: Task, essentialContainers: readonly Container[]): string | null {
  if (task.stopCode === 'TaskFailedToStart') return 'failed to start';
  if (hasFailedHealthCheck(task)) return 'failed its health check';
  if (task.stopCode !== 'EssentialContainerExited') return null;
  const failedContainers = essentialContainers.filter(({ exitCode }) => exitCode !== 0);
  if (failedContainers.some(({ reason }) => isOutOfMemory(reason) || isOutOfMemory(task.stoppedReason)))
    return 'out of memory';
  // When one essential container exits with 0, ECS stops the others with SIGTERM, and with SIGKILL after `stopTimeout`.
  const ignoredCodes = failedContainers.length < essentialContainers.length ? STOP_SIGNAL_EXIT_CODES : [];
  const exitCode = failedContainers
    .flatMap((container) => container.exitCode ?? [])
    .find((code) => !ignoredCodes.includes(code));
  return exitCode === undefined ? null : `exit code ${exitCode}`;
}

type ContainerSummary = Pick<ContainerDefinition, 'name' | 'image' | 'essential'>;

/**
 * The digest that `tasks` run, by the image reference in `definitions`. Containers are matched by name, because a task
 * may report `image` as `repository:tag@digest`. A reference with no digest, or with several, is omitted.
 */
function getRunningDigests(definitions: readonly ContainerSummary[], tasks: readonly Task[]): Record<string, string> {
  const digestsByImage = new Map<string, Set<string>>();
  for (const { name, imageDigest } of tasks.flatMap((task) => task.containers ?? [])) {
    const image = definitions.find((definition) => definition.name === name)?.image;
    if (image && imageDigest) digestsByImage.getOrInsertComputed(image, () => new Set()).add(imageDigest);
  }
  return Object.fromEntries(
    [...digestsByImage].flatMap(([image, [digest, otherDigest]]) => (digest && !otherDigest ? [[image, digest]] : [])),
  );
}

type StoppedTask = Omit<InstanceFailure, 'cause'> & { readonly cause: string | null };

export function createEcsAdapter(): TargetAdapter<EcsTarget> {
  const client = new ECSClient(CLIENT_CONFIG);
  const resolveImages = createImageResolver();
  // Neither a revision's containers nor a stopped task can change.
  const containersByRelease = new QuickLRU<string, readonly ContainerSummary[]>({ maxSize: 1000 });
  const stoppedTasks = new QuickLRU<string, StoppedTask>({ maxSize: 10_000 });

  async function getContainers(release: string): Promise<readonly ContainerSummary[]> {
    const cachedContainers = containersByRelease.get(release);
    if (cachedContainers) return cachedContainers;
    const definitions = (await describeTaskDefinition(client, release))?.containerDefinitions;
    if (!definitions) return [];
    const containers = definitions.map(({ name, image, essential }) => ({ name, image, essential }));
    containersByRelease.set(release, containers);
    return containers;
  }

  async function getEssentialContainerNames(release: string): Promise<readonly string[]> {
    const containers = await getContainers(release);
    return containers.filter(({ essential }) => essential !== false).flatMap(({ name }) => name ?? []);
  }

  async function describeStoppedTasks(cluster: string, arns: readonly string[]): Promise<StoppedTask[]> {
    // Any other task has no exit codes yet. A later call describes it again.
    const tasks = (await describeTasks(client, cluster, arns)).filter(hasFinalCause);
    const essentialNames = new Map<string, readonly string[]>();
    await pMap(
      new Set(tasks.map(getTaskRelease)),
      async (release) => essentialNames.set(release, await getEssentialContainerNames(release)),
      FAN_OUT_OPTIONS,
    );
    return tasks.map((task) => {
      const release = getTaskRelease(task);
      const containers = (task.containers ?? []).filter(({ name = '' }) => essentialNames.get(release)?.includes(name));
      const id = getArnSuffix(requireField(task.taskArn, "a task's ARN"));
      return { id, release, at: getFailureTime(task), cause: getFailureCause(task, containers) };
    });
  }

  return {
    describeTargets: (targets) => describeServices(client, targets),

    async listInstanceFailures(target) {
      const arns = await listTasks(client, target, 'STOPPED');
      const cachedTasks = arns.flatMap((arn) => stoppedTasks.get(getArnSuffix(arn)) ?? []);
      const cachedIds = new Set(cachedTasks.map(({ id }) => id));
      const uncachedArns = arns.filter((arn) => !cachedIds.has(getArnSuffix(arn)));
      const newTasks = await describeStoppedTasks(target.cluster, uncachedArns);
      for (const task of newTasks) stoppedTasks.set(task.id, task);
      return [...cachedTasks, ...newTasks]
        .filter((task): task is InstanceFailure => task.cause !== null)
        .sort((a, b) => a.at - b.at);
    },

    async describeRelease(_target, release) {
      const definition = await describeTaskDefinition(client, release);
      if (!definition) return { status: 'missing', images: [] };
      const images = await resolveImages((definition.containerDefinitions ?? []).flatMap(({ image }) => image ?? []));
      return { status: definition.status === 'ACTIVE' ? 'active' : 'inactive', images };
    },

    async getSoakEvidence(target, release) {
      const tasks = await describeTasks(client, target.cluster, await listTasks(client, target, 'RUNNING'));
      const releaseTasks = tasks.filter((task) => getTaskRelease(task) === release);
      const definitions = releaseTasks.length > 0 ? await getContainers(release) : [];
      return { invoked: true, images: getRunningDigests(definitions, releaseTasks) };
    },
  };
}

export function createEcsActuator(
  request: ActionRequest,
  { cluster, service }: EcsTarget,
  credentials: Credentials,
): Actuator {
  const reader = new ECSClient({ ...CLIENT_CONFIG, credentials });
  // The same handler, so that UpdateService reuses the connection that DescribeServices opened.
  const writer = new ECSClient({ ...SINGLE_ATTEMPT_CONFIG, credentials, requestHandler: reader.config.requestHandler });
  return {
    async describe() {
      const [result = null] = await describeBatch(reader, cluster, [service]);
      if (result instanceof Error) throw result;
      return result;
    },
    async send() {
      // A bare family would mean its newest revision.
      if (!/^[\w-]+:\d+$/.test(request.release))
        return { result: 'refused', detail: 'the release is not family:revision' };
      const [, partition, , , account] = request.role.split(':');
      const revision = `arn:${partition}:ecs:${await reader.config.region()}:${account}:task-definition/${request.release}`;
      // A restart leaves the task definition out, so it can't undo a release that arrived a moment ago.
      const change = request.action === 'restart' ? { forceNewDeployment: true } : { taskDefinition: revision };
      return toExecutionResult('UpdateService', writer.send(new UpdateServiceCommand({ cluster, service, ...change })));
    },
  };
}
