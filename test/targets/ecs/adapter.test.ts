import { describe, expect, it } from 'vitest';
import { runWithRetryDeadline } from '../../../lib/sdk/retry.ts';
import { createTargetsPort } from '../../../lib/targets/adapters.ts';
import { createEcsActuator, getFailureCause } from '../../../lib/targets/ecs/adapter.ts';
import { replyWithError, startCannedAws } from '../../aws/canned-aws.ts';
import { ACTION_REQUEST, CHECKOUT_TARGET, createEcsService, formatDefinitionArn } from '../../aws/fixtures.ts';

async function describeCheckout(reply: object) {
  await startCannedAws({ DescribeServices: () => reply });
  return (await createTargetsPort().describe([CHECKOUT_TARGET]))[0];
}

const buildTask = (id: string, fields: object = {}) => ({
  taskArn: `arn:task/shop/${id}`,
  taskDefinitionArn: formatDefinitionArn('web:7'),
  lastStatus: 'STOPPED',
  stoppedAt: 8,
  stopCode: 'TaskFailedToStart',
  ...fields,
});

it('describes ten services per call for each cluster, and preserves the input order', async () => {
  const aws = await startCannedAws({
    DescribeServices: ({ cluster, services }) => ({
      services: services
        .toReversed()
        .map((name: string) => createEcsService(name, { taskDefinition: `${cluster}-${name}:1` })),
    }),
    GET: () => ({ FunctionVersion: '4', RevisionId: 'r' }),
  });
  const targets = Array.from({ length: 24 }, (_, index) => ({
    ...CHECKOUT_TARGET,
    cluster: `c${index % 2}`,
    service: `s${index >> 1}`,
  }));
  const snapshots = await createTargetsPort().describe([
    { kind: 'lambda', function: 'pay', alias: 'live' },
    ...targets,
  ]);
  expect(snapshots.map((snapshot) => snapshot?.release)).toEqual([
    '4',
    ...targets.map((target) => `${target.cluster}-${target.service}:1`),
  ]);
  expect(
    aws
      .getInputs('DescribeServices')
      .map(({ services }) => services.length)
      .sort(),
  ).toEqual([10, 10, 2, 2]);
});

it("reports a rollout's counts and times, and the service's own task definition", async () => {
  const deployments = [
    { id: 'old', status: 'ACTIVE', runningCount: 2, createdAt: 2, updatedAt: 7 },
    {
      id: 'new',
      status: 'PRIMARY',
      taskDefinition: 'web:6',
      runningCount: 1,
      createdAt: 5,
      updatedAt: 6,
      rolloutState: 'IN_PROGRESS',
    },
  ];
  expect(await describeCheckout({ services: [createEcsService('checkout', { deployments, createdAt: 1 })] })).toEqual({
    release: 'web:7',
    deployment: 'new',
    deployedAt: 5000,
    changedAt: 7000,
    createdAt: 1000,
    desired: 2,
    running: 1,
    runningOld: 2,
    rolloutPhase: 'IN_PROGRESS',
    blockedActions: {},
  });
});

it.each([
  ['is missing', { failures: [{ arn: 'checkout', reason: 'MISSING' }] }],
  ['is draining', { services: [createEcsService('checkout', { status: 'DRAINING' })] }],
  ['is inactive', { services: [createEcsService('checkout', { status: 'INACTIVE', deployments: [] })] }],
  ['has no cluster', replyWithError('ClusterNotFoundException')],
])('returns null for a service that %s', async (_, reply) => {
  expect(await describeCheckout(reply)).toBeNull();
});

const buildTargets = (...names: string[]) => names.map((service) => ({ ...CHECKOUT_TARGET, service }));
const matchError = (text: string) => expect.objectContaining({ message: expect.stringContaining(text) });
const describedService = expect.objectContaining({ release: 'web:7' });

it('returns an error only for the service that failed or is malformed', async () => {
  await startCannedAws({
    DescribeServices: () => ({
      services: [
        createEcsService('a'),
        createEcsService('b', { deployments: [] }),
        createEcsService('c', { status: undefined }),
      ],
      failures: [
        { arn: 'arn:aws:ecs:us-east-1:111122223333:service/shop/d', reason: 'INTERNAL' },
        { arn: 'arn:aws:ecs:us-east-1:111122223333:service/e', reason: 'MISSING' },
      ],
    }),
  });
  expect(await createTargetsPort().describe(buildTargets(...'abcde'))).toEqual([
    describedService,
    matchError('primary deployment of b'),
    matchError('status of c'),
    matchError('d: INTERNAL'),
    null,
  ]);
});

it.each([
  ['failure', { services: [createEcsService('a')], failures: [{ reason: 'INTERNAL' }] }],
  ['service', { services: [createEcsService('a'), { status: 'ACTIVE' }] }],
])('does not report an omitted service as deleted if the reply has an unnamed %s', async (_, reply) => {
  await startCannedAws({ DescribeServices: () => reply });
  expect(await createTargetsPort().describe(buildTargets('a', 'b'))).toEqual([describedService, expect.any(Error)]);
});

it('describes each service separately when IAM denies a batch', async () => {
  await startCannedAws({
    DescribeServices: ({ services }) =>
      services.includes('d')
        ? replyWithError('AccessDeniedException')
        : { services: services.map((name) => createEcsService(name)) },
  });
  const names = [...'abcdefghij'];
  expect(await createTargetsPort().describe(buildTargets(...names))).toEqual(
    names.map((name) => (name === 'd' ? expect.objectContaining({ name: 'AccessDeniedException' }) : describedService)),
  );
});

it("limits a server error to its cluster's batch, and does not split the batch", async () => {
  const aws = await startCannedAws({
    DescribeServices: ({ cluster }) =>
      cluster === 'shop' ? replyWithError('ServerException', 500) : { services: [createEcsService('checkout')] },
  });
  const results = await createTargetsPort().describe([
    ...buildTargets('a', 'b'),
    { ...CHECKOUT_TARGET, cluster: 'other' },
  ]);
  expect(results).toEqual([expect.any(Error), expect.any(Error), describedService]);
  expect(aws.getInputs('DescribeServices')).not.toContainEqual({ cluster: 'shop', services: ['a'] });
});

it.each(['ThrottlingException', 'AccessDeniedException'])(
  'throws on throttling that follows %s',
  async (firstError) => {
    await startCannedAws({
      DescribeServices: (_, index) => replyWithError(index === 0 ? firstError : 'ThrottlingException'),
    });
    const results = runWithRetryDeadline(0, () => createTargetsPort().describe(buildTargets('a', 'b')));
    await expect(results).rejects.toMatchObject({
      name: 'ThrottlingException',
    });
  },
);

it.each([
  ['a failure entry', { failures: [{ arn: 'checkout', reason: 'INTERNAL' }] }],
  ['a malformed service', { services: [createEcsService('checkout', { deployments: [] })] }],
  ['a denied call', replyWithError('AccessDeniedException')],
])("throws from the executor's describe on %s", async (_, reply) => {
  await startCannedAws({ DescribeServices: () => reply });
  const credentials = { accessKeyId: 'testing', secretAccessKey: 'testing', sessionToken: 'testing' };
  await expect(createEcsActuator(ACTION_REQUEST, CHECKOUT_TARGET, credentials).describe()).rejects.toThrow();
});

it.each([
  [
    'CODE_DEPLOY',
    [{ id: 'set', status: 'PRIMARY', taskDefinition: formatDefinitionArn('web:9'), runningCount: 2 }],
    'web:9',
    2,
  ],
  ['EXTERNAL', [], 'none', 0],
])('reads the task sets of a service under %s', async (type, taskSets, release, buildRunningTask) => {
  const fields = { deployments: undefined, taskDefinition: undefined, deploymentController: { type }, taskSets };
  const snapshot = await describeCheckout({ services: [createEcsService('checkout', fields)] });
  expect(snapshot).toMatchObject({
    externalController: type,
    blockedActions: { restart: 'controller', rollback: 'controller' },
    release,
    running: buildRunningTask,
    rolloutPhase: null,
  });
});

it("reports essential containers' exits, and describes a task again only until it has stopped", async () => {
  const containers = [
    { name: 'logs', exitCode: 137 },
    { name: 'app', exitCode: 1 },
  ];
  const crashed = buildTask('a', { containers, stopCode: 'EssentialContainerExited', stoppedReason: 'exited' });
  const aws = await startCannedAws({
    ListTasks: ({ nextToken }) =>
      nextToken ? { taskArns: ['arn:task/shop/a', 'arn:task/shop/b'] } : { taskArns: [], nextToken: 'n' },
    DescribeTasks: (_, callIndex) => ({
      tasks: callIndex
        ? [buildTask('b', { stoppedAt: 9 })]
        : [crashed, buildTask('b', { lastStatus: 'DEACTIVATING', stoppedAt: undefined })],
    }),
    DescribeTaskDefinition: () => ({
      taskDefinition: { containerDefinitions: [{ name: 'app' }, { name: 'logs', essential: false }] },
    }),
  });
  const targets = createTargetsPort();
  expect(await targets.listInstanceFailures(CHECKOUT_TARGET)).toEqual([
    { id: 'a', release: 'web:7', at: 8000, cause: 'exit code 1' },
  ]);
  expect((await targets.listInstanceFailures(CHECKOUT_TARGET)).map(({ id }) => id)).toEqual(['a', 'b']);
  expect(aws.getInputs('DescribeTasks')[1].tasks).toEqual(['arn:task/shop/b']);
  expect(aws.getInputs('DescribeTaskDefinition')).toHaveLength(1);
});

it('does not cache the status of a release', async () => {
  const replies = [
    ...['ACTIVE', 'INACTIVE', 'DELETE_IN_PROGRESS'].map((status) => ({ taskDefinition: { status } })),
    replyWithError('ClientException', 400, { message: 'Unable to describe task definition.' }),
  ];
  await startCannedAws({
    DescribeTaskDefinition: (_, callIndex) => replies[callIndex] ?? replyWithError('ClientException'),
  });
  const targets = createTargetsPort();
  for (const status of ['active', 'inactive', 'inactive', 'missing']) {
    expect((await targets.describeRelease(CHECKOUT_TARGET, 'web:7')).status).toBe(status);
  }
  await expect(targets.describeRelease(CHECKOUT_TARGET, 'web:7')).rejects.toMatchObject({ name: 'ClientException' });
});

it("resolves a release's ECR images in their own account and region", async () => {
  const images = ['team/app:v1', 'gone@sha256:aa', 'norepo', 'private:1'].map(
    (path) => `444455556666.dkr.ecr.eu-west-1.amazonaws.com/${path}`,
  );
  const replies: Record<string, object> = {
    'team/app': { images: [{ imageId: { imageDigest: 'sha256:bb' } }] },
    gone: { images: [], failures: [{ failureCode: 'ImageNotFound' }] },
    norepo: replyWithError('RepositoryNotFoundException'),
  };
  const containerDefinitions = [...images, 'nginx:1'].map((image) => ({ image }));
  const aws = await startCannedAws({
    DescribeTaskDefinition: () => ({ taskDefinition: { status: 'ACTIVE', containerDefinitions } }),
    BatchGetImage: ({ repositoryName }) => replies[repositoryName] ?? replyWithError('AccessDeniedException'),
  });
  const digests = ['sha256:bb', 'missing', 'missing', 'unreadable'];
  expect((await createTargetsPort().describeRelease(CHECKOUT_TARGET, 'web:7')).images).toMatchObject(
    images.map((image, index) => ({ image, digest: digests[index] })),
  );
  expect(aws.getInputs('BatchGetImage').map(({ imageIds }) => imageIds[0])).toEqual(
    expect.arrayContaining([{ imageTag: 'v1' }, { imageDigest: 'sha256:aa' }, { imageTag: 'latest' }]),
  );
  expect(aws.calls[1]?.input.registryId).toBe('444455556666');
  expect(aws.calls[1]?.headers.authorization).toContain('/eu-west-1/ecr/');
});

it('returns digests only from the tasks of the requested release', async () => {
  const buildRunningTask = (release: string, imageDigest: string) =>
    buildTask(release, {
      taskDefinitionArn: formatDefinitionArn(release),
      containers: [{ name: 'app', image: 'app:latest', imageDigest }],
    });
  await startCannedAws({
    ListTasks: () => ({ taskArns: ['a', 'b'] }),
    DescribeTasks: () => ({ tasks: [buildRunningTask('web:7', 'new'), buildRunningTask('web:6', 'old')] }),
    DescribeTaskDefinition: () => ({
      taskDefinition: { containerDefinitions: [{ name: 'app', image: 'app:latest' }] },
    }),
  });
  expect(await createTargetsPort().getSoakEvidence(CHECKOUT_TARGET, 'web:7', 0, 1)).toEqual({
    invoked: true,
    images: { 'app:latest': 'new' },
  });
});

it("keys digests by the definition's image, and omits a container with no digest or with several", async () => {
  const buildRunningTask = (proxyDigest: string) =>
    buildTask(proxyDigest, {
      containers: [
        { name: 'logs', image: 'logs:1' },
        { name: 'proxy', image: 'proxy:1', imageDigest: proxyDigest },
        { name: 'app', image: 'app:1@sha256:aa', imageDigest: 'sha256:aa' },
        { name: 'ecs-service-connect-x', imageDigest: 'sha256:dd' },
      ],
    });
  const containerDefinitions = ['app', 'logs', 'proxy'].map((name) => ({ name, image: `${name}:1` }));
  await startCannedAws({
    ListTasks: () => ({ taskArns: ['a', 'b'] }),
    DescribeTasks: () => ({ tasks: [buildRunningTask('sha256:bb'), buildRunningTask('sha256:cc')] }),
    DescribeTaskDefinition: () => ({ taskDefinition: { containerDefinitions } }),
  });
  const { images } = await createTargetsPort().getSoakEvidence(CHECKOUT_TARGET, 'web:7', 0, 1);
  expect(images).toEqual({ 'app:1': 'sha256:aa' });
});

it('counts a DELETED task as stopped, and rereads a task that has no stoppedAt', async () => {
  await startCannedAws({
    ListTasks: () => ({ taskArns: ['a', 'b'] }),
    DescribeTasks: (_, callIndex) => ({
      tasks: callIndex
        ? [buildTask('b')]
        : [buildTask('a', { lastStatus: 'DELETED' }), buildTask('b', { stoppedAt: undefined })],
    }),
    DescribeTaskDefinition: () => ({ taskDefinition: { containerDefinitions: [] } }),
  });
  const { listInstanceFailures } = createTargetsPort();
  expect(await listInstanceFailures(CHECKOUT_TARGET)).toMatchObject([{ id: 'a' }]);
  expect(await listInstanceFailures(CHECKOUT_TARGET)).toMatchObject([{ id: 'a' }, { id: 'b' }]);
});

it('counts a failed health check once desiredStatus is STOPPED, with the same time after the task stops', async () => {
  const unhealthy = {
    desiredStatus: 'STOPPED',
    stopCode: 'ServiceSchedulerInitiated',
    stoppedReason: 'Task failed ELB health checks in (target-group arn:targetgroup/web/1)',
    stoppingAt: 5,
  };
  const deactivating = { ...unhealthy, lastStatus: 'DEACTIVATING', stoppedAt: undefined };
  const scaledIn = { ...deactivating, stoppedReason: 'Scaling activity initiated by (deployment ecs-svc/1)' };
  await startCannedAws({
    ListTasks: () => ({ taskArns: ['a', 'b'] }),
    DescribeTasks: (_, callIndex) => ({
      tasks: [buildTask('a', callIndex ? { ...unhealthy, stoppedAt: 305 } : deactivating), buildTask('b', scaledIn)],
    }),
    DescribeTaskDefinition: () => ({ taskDefinition: { containerDefinitions: [{ name: 'app' }] } }),
  });
  const expected = [{ id: 'a', release: 'web:7', at: 5000, cause: 'failed its health check' }];
  expect(await createTargetsPort().listInstanceFailures(CHECKOUT_TARGET)).toEqual(expected);
  expect(await createTargetsPort().listInstanceFailures(CHECKOUT_TARGET)).toEqual(expected);
});

describe('getFailureCause', () => {
  const SCHEDULER = 'ServiceSchedulerInitiated';
  const OUT_OF_MEMORY = 'OutOfMemoryError: Container killed due to memory usage';

  it.each([
    [{ stopCode: 'TaskFailedToStart', exitCodes: [] }, 'failed to start'],
    [{ stopCode: SCHEDULER, stoppedReason: 'Task failed ELB health checks in (x)' }, 'failed its health check'],
    [{ stopCode: SCHEDULER, stoppedReason: 'Task failed container health checks' }, 'failed its health check'],
    [{ stopCode: SCHEDULER, stoppedReason: 'Note: Task failed ELB health checks' }, null],
    [{ stopCode: 'SpotInterruption' }, null],
    [{ stopCode: 'UserInitiated' }, null],
    [{ exitCodes: [] }, null],
    [{ exitCodes: [0] }, null],
    [{ exitCodes: [0, 143] }, null],
    [{ exitCodes: [143] }, 'exit code 143'],
    [{ exitCodes: [0, 137] }, null],
    [{ exitCodes: [137] }, 'exit code 137'],
    [{ exitCodes: [0, 137, 1] }, 'exit code 1'],
    [{ exitCodes: [0, 137], reasons: [undefined, OUT_OF_MEMORY] }, 'out of memory'],
    [{ exitCodes: [0, 137], stoppedReason: OUT_OF_MEMORY }, 'out of memory'],
    [{ exitCodes: [undefined], reasons: [OUT_OF_MEMORY] }, 'out of memory'],
  ])('maps %j to %s', ({ exitCodes = [1], reasons = [], ...task }, expected) => {
    const containers = exitCodes.map((exitCode, index) => ({ exitCode, reason: reasons[index] }));
    expect(getFailureCause({ stopCode: 'EssentialContainerExited', ...task }, containers)).toBe(expected);
  });
});
