import { expect, it, onTestFinished, vi } from 'vitest';
import { systemClock } from '../../../lib/aws/clock.ts';
import { getAvailability } from '../../../lib/core/reconcile/availability.ts';
import { runWithRetryDeadline } from '../../../lib/sdk/retry.ts';
import { createTargetsPort } from '../../../lib/targets/adapters.ts';
import { createLambdaActuator } from '../../../lib/targets/lambda/adapter.ts';
import { closeConnection, replyWithError, startCannedAws } from '../../aws/canned-aws.ts';
import { ACTION_REQUEST, PAY_TARGET } from '../../aws/fixtures.ts';

const notFound = replyWithError('ResourceNotFoundException', 404);

it('describes a weighted alias, and returns null for a missing one', async () => {
  const alias = { FunctionVersion: '4', RevisionId: 'r', RoutingConfig: { AdditionalVersionWeights: { 5: 0.1 } } };
  await startCannedAws({ GET: (_input, _callIndex, url) => (url.pathname.endsWith('/live') ? alias : notFound) });
  expect(await createTargetsPort().describe([PAY_TARGET, { ...PAY_TARGET, alias: 'gone' }])).toMatchObject([
    {
      release: '4',
      deployment: 'r',
      rolloutPhase: 'IN_PROGRESS',
      blockedActions: { restart: 'weighted', rollback: 'weighted' },
    },
    null,
  ]);
});

it.each([
  ['4', 'active', { State: 'Active' }],
  ['4', 'inactive', { State: 'Failed' }],
  ['4', 'missing', notFound],
  ['$LATEST', 'missing', { State: 'Active' }],
])('reports version %s as %s', async (version, status, reply) => {
  await startCannedAws({ GET: () => reply });
  expect((await createTargetsPort().describeRelease(PAY_TARGET, version)).status).toBe(status);
});

const IMAGE_VERSION = { State: 'Active', PackageType: 'Image', CodeSha256: 'aa' };
const REPOSITORY_URI = '111122223333.dkr.ecr.us-east-1.amazonaws.com/pay';
const IMAGE_CODE = {
  RepositoryType: 'ECR',
  ImageUri: `${REPOSITORY_URI}:1`,
  ResolvedImageUri: `${REPOSITORY_URI}@sha256:aa`,
};

it.each([
  ['available', { images: [{ imageId: { imageDigest: 'sha256:aa' } }] }],
  ['image_gone', { images: [], failures: [{ failureCode: 'ImageNotFound' }] }],
])('reports an Active version as %s if ECR returns %j', async (expected, reply) => {
  const aws = await startCannedAws({
    GET: (_input, _index, url) => (url.pathname.endsWith('/configuration') ? IMAGE_VERSION : { Code: IMAGE_CODE }),
    BatchGetImage: () => reply,
  });
  expect(getAvailability(await createTargetsPort().describeRelease(PAY_TARGET, '4'), {})).toBe(expected);
  expect(aws.calls[1]?.url.searchParams.get('Qualifier')).toBe('4');
  expect(aws.getInputs('BatchGetImage')).toMatchObject([{ imageIds: [{ imageDigest: 'sha256:aa' }] }]);
});

it.each([
  ['image_gone', { ...IMAGE_VERSION, State: 'Failed', StateReasonCode: 'ImageDeleted' }],
  ['available', { State: 'Active', PackageType: 'Zip' }],
])('reports %s from the configuration %j, with one call', async (expected, version) => {
  const aws = await startCannedAws({ GET: () => version });
  expect(getAvailability(await createTargetsPort().describeRelease(PAY_TARGET, '4'), {})).toBe(expected);
  expect(aws.calls).toHaveLength(1);
});

it('reports the image as unreadable and the version as available if GetFunction is denied', async () => {
  await startCannedAws({ GET: (_, index) => (index ? replyWithError('AccessDeniedException', 403) : IMAGE_VERSION) });
  const snapshot = await createTargetsPort().describeRelease(PAY_TARGET, '4');
  expect(snapshot.images).toEqual([
    { image: 'pay@sha256:aa', digest: 'unreadable', error: 'AccessDeniedException: no' },
  ]);
  expect(getAvailability(snapshot, {})).toBe('available');
});

it('counts invocations from the first whole minute, within the limit on datapoints', async () => {
  const aws = await startCannedAws({
    GetMetricStatistics: (_, callIndex) => ({ Datapoints: callIndex ? [{ Sum: 3 }] : [] }),
  });
  expect((await createTargetsPort().getSoakEvidence(PAY_TARGET, '4', 61_000, 9e9)).invoked).toBe(false);
  expect((await createTargetsPort().getSoakEvidence(PAY_TARGET, '4', 61_000, 9e9)).invoked).toBe(true);
  const [{ StartTime, EndTime, Period }] = aws.getInputs('GetMetricStatistics');
  expect(StartTime).toBe(120);
  expect((EndTime - StartTime) / Period).toBeLessThanOrEqual(1440);
});

it('counts no invocation after `until`', async () => {
  const aws = await startCannedAws({ GetMetricStatistics: () => ({ Datapoints: [{ Sum: 3 }] }) });
  expect((await createTargetsPort().getSoakEvidence(PAY_TARGET, '4', 61_000, 100_000)).invoked).toBe(false);
  await createTargetsPort().getSoakEvidence(PAY_TARGET, '4', 61_000, 300_000);
  expect(aws.getInputs('GetMetricStatistics')).toMatchObject([{ StartTime: 120, EndTime: 300 }]);
});

it("reads twelve aliases a second, under Lambda's quota, and does not wait after the last", async () => {
  const aws = await startCannedAws({ GET: () => ({ FunctionVersion: '4', RevisionId: 'r' }) });
  const waits: number[][] = [];
  const sleep = vi
    .spyOn(systemClock, 'sleep')
    .mockImplementation(async (ms) => void waits.push([aws.calls.length, ms]));
  onTestFinished(() => sleep.mockRestore());
  const aliases = Array.from({ length: 36 }, (_, index) => ({ ...PAY_TARGET, alias: `a${index}` }));
  expect(await createTargetsPort().describe(aliases)).toHaveLength(36);
  expect(waits).toEqual([
    [0, 1000],
    [12, 1000],
  ]);
});

it('returns an error only for the alias that is denied or malformed, but throws in the executor', async () => {
  const replies = {
    live: { FunctionVersion: '4', RevisionId: 'r' },
    denied: replyWithError('AccessDeniedException', 403),
    malformed: { RevisionId: 'r' },
  };
  await startCannedAws({ GET: (_input, _index, url) => replies[url.pathname.split('/').at(-1)] });
  expect(await createTargetsPort().describe(Object.keys(replies).map((alias) => ({ ...PAY_TARGET, alias })))).toEqual([
    expect.objectContaining({ release: '4' }),
    expect.objectContaining({ name: 'AccessDeniedException' }),
    expect.any(Error),
  ]);
  const credentials = { accessKeyId: 'testing', secretAccessKey: 'testing', sessionToken: 'testing' };
  await expect(
    createLambdaActuator(ACTION_REQUEST, { ...PAY_TARGET, alias: 'denied' }, credentials).describe(),
  ).rejects.toThrow();
});

it('throws on throttling', async () => {
  await startCannedAws({ GET: () => replyWithError('TooManyRequestsException', 429) });
  const results = runWithRetryDeadline(0, () => createTargetsPort().describe([PAY_TARGET]));
  await expect(results).rejects.toMatchObject({ name: 'TooManyRequestsException' });
});

it('stops calling Lambda after consecutive timeouts, and returns an error for every alias', async () => {
  // The SDK reports a connection reset as a TimeoutError.
  const aws = await startCannedAws({ GET: () => closeConnection });
  const aliases = Array.from({ length: 100 }, (_, index) => ({ ...PAY_TARGET, alias: `a${index}` }));
  expect(await createTargetsPort().describe(aliases)).toEqual(aliases.map(() => expect.any(Error)));
  expect(new Set(aws.calls.map(({ url }) => url.pathname)).size).toBeLessThan(10);
});
