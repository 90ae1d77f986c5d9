import { expect, it } from 'vitest';
import { createImageResolver } from '../../lib/targets/images.ts';
import { replyWithError, startCannedAws } from '../aws/canned-aws.ts';

it.each([
  'dkr.ecr-fips.us-gov-west-1.amazonaws.com',
  'dkr-ecr.us-east-1.on.aws',
  'dkr.ecr.cn-north-1.amazonaws.com.cn',
  'dkr-ecr.cn-north-1.on.amazonwebservices.com.cn',
  'dkr.ecr.eusc-de-east-1.amazonaws.eu',
  'dkr.ecr.us-iso-east-1.c2s.ic.gov',
])('recognizes %s as an ECR host', async (host) => {
  await startCannedAws({ BatchGetImage: () => ({ images: [{ imageId: { imageDigest: 'sha256:a' } }] }) });
  const image = `111122223333.${host}/shop/web:v1`;
  expect(await createImageResolver()([image])).toEqual([{ image, digest: 'sha256:a' }]);
});

it.each([
  ['ImageInaccessible', 'missing'],
  ['KmsError', 'unreadable'],
])('reads the failure %s as %s', async (failureCode, digest) => {
  await startCannedAws({ BatchGetImage: () => ({ images: [], failures: [{ failureCode }] }) });
  expect(await createImageResolver()(['111122223333.dkr.ecr.us-east-1.amazonaws.com/web'])).toMatchObject([{ digest }]);
});

it.each(['LimitExceededException', 'UnableToGetUpstreamImageException'])(
  'reports only the image that fails with %s as unreadable, without 20 seconds of retries',
  async (errorName) => {
    await startCannedAws({
      BatchGetImage: ({ repositoryName }) =>
        repositoryName === 'web' ? { images: [{ imageId: { imageDigest: 'sha256:a' } }] } : replyWithError(errorName),
    });
    const images = ['web', 'cache'].map((name) => `111122223333.dkr.ecr.us-east-1.amazonaws.com/${name}:1`);
    const startTime = performance.now();
    expect(await createImageResolver()(images)).toEqual([
      { image: images[0], digest: 'sha256:a' },
      { image: images[1], digest: 'unreadable', error: `${errorName}: no` },
    ]);
    expect(performance.now() - startTime).toBeLessThan(10_000);
  },
  30_000,
);
