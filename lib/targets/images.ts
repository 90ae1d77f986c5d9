import { BatchGetImageCommand, ECRClient } from '@aws-sdk/client-ecr';
import pMap from 'p-map';
import { SECONDARY_READ_RETRY_MS } from '../common/retry.ts';
import type { ReleaseSnapshot } from '../core/model/observation.ts';
import { CLIENT_CONFIG, FAN_OUT_OPTIONS } from '../sdk/clients.ts';
import { hasErrorName } from '../sdk/responses.ts';
import { runWithRetryDeadline } from '../sdk/retry.ts';

/** The domains are those of every partition, with and without IPv6. */
export const ECR_IMAGE =
  /^(?<account>\d{12})\.dkr[.-]ecr(?:-fips)?\.(?<region>[a-z\d-]+)\.(?:amazonaws\.(?:com|com\.cn|eu)|on\.aws|on\.amazonwebservices\.com\.cn|(?:c2s|csp\.hci)\.ic\.gov|sc2s\.sgov\.gov|cloud\.adc-e\.uk)\/(?<repository>[^:@]+)(?::(?<tag>[^@]+))?(?:@(?<digest>.+))?$/;

// With every type accepted, ECR gives the digest of what was pushed, a multi-platform index included.
const MANIFEST_TYPES = [
  'application/vnd.docker.distribution.manifest.v2+json',
  'application/vnd.docker.distribution.manifest.list.v2+json',
  'application/vnd.oci.image.manifest.v1+json',
  'application/vnd.oci.image.index.v1+json',
];

/** An archived image is inaccessible: no task can start from it until it is restored. */
const NOT_PULLABLE = new Set<string | undefined>(['ImageNotFound', 'ImageInaccessible']);

type Images = ReleaseSnapshot['images'];

/** Resolves each ECR reference to its current digest. Omits images in other registries. Never throws. */
export function createImageResolver(): (references: readonly string[]) => Promise<Images> {
  const clients = new Map<string, ECRClient>();

  async function resolveImage(image: string): Promise<Images> {
    const { account, region, repository, tag = 'latest', digest } = ECR_IMAGE.exec(image)?.groups ?? {};
    if (!region) return [];
    const client = clients.getOrInsertComputed(region, () => new ECRClient({ ...CLIENT_CONFIG, region }));
    try {
      const { images, failures } = await client.send(
        new BatchGetImageCommand({
          registryId: account,
          repositoryName: repository,
          imageIds: [digest ? { imageDigest: digest } : { imageTag: tag }],
          acceptedMediaTypes: MANIFEST_TYPES,
        }),
      );
      const currentDigest = images?.[0]?.imageId?.imageDigest;
      if (currentDigest) return [{ image, digest: currentDigest }];
      if (failures?.some(({ failureCode }) => NOT_PULLABLE.has(failureCode))) return [{ image, digest: 'missing' }];
      return [{ image, digest: 'unreadable', error: failures?.[0]?.failureCode ?? "AWS's reply lacks the digest" }];
    } catch (error) {
      if (hasErrorName(error, 'RepositoryNotFoundException')) return [{ image, digest: 'missing' }];
      return [{ image, digest: 'unreadable', error: String(error) }];
    }
  }

  return (references) =>
    runWithRetryDeadline(SECONDARY_READ_RETRY_MS, async () =>
      (await pMap(new Set(references), resolveImage, FAN_OUT_OPTIONS)).flat(),
    );
}
