import { CloudWatchClient, GetMetricStatisticsCommand } from '@aws-sdk/client-cloudwatch';
import {
  GetAliasCommand,
  GetFunctionCommand,
  GetFunctionConfigurationCommand,
  type GetFunctionRequest,
  LambdaClient,
  UpdateAliasCommand,
} from '@aws-sdk/client-lambda';
import pMap from 'p-map';
import { systemClock } from '../../aws/clock.ts';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../../common/duration.ts';
import { isThrottlingError, SECONDARY_READ_RETRY_MS } from '../../common/retry.ts';
import type { ActionRequest } from '../../core/model/action-request.ts';
import type { ReleaseSnapshot, TargetSnapshot } from '../../core/model/observation.ts';
import { blockAllActions } from '../../core/model/proposal.ts';
import type { Actuator } from '../../healing/ports.ts';
import { splitIntoBatches } from '../../sdk/batches.ts';
import { CLIENT_CONFIG, type Credentials, FAN_OUT_OPTIONS, SINGLE_ATTEMPT_CONFIG } from '../../sdk/clients.ts';
import { hasErrorName, ignoreErrors, requireField } from '../../sdk/responses.ts';
import { runWithRetryDeadline } from '../../sdk/retry.ts';
import { toExecutionResult } from '../execution-result.ts';
import { createImageResolver } from '../images.ts';
import type { DescribeResult, TargetAdapter } from '../types.ts';
import type { LambdaTarget } from './definition.ts';

const NOT_FOUND = 'ResourceNotFoundException';
const MAX_DATAPOINTS = 1440;
/** Lambda allows an account 15 control-plane calls a second in all, and deployments need some of them. */
const READS_PER_SECOND = 12;
/** After this many consecutive timeouts, Lambda is treated as unreachable for the rest of one `describe` call. */
const MAX_CONSECUTIVE_TIMEOUT_COUNT = 5;

/** An alias can also name $LATEST, whose code changes, so it cannot be a rollback target. */
const isVersion = (release: string): boolean => /^\d+$/.test(release);

async function describeAlias(client: LambdaClient, target: LambdaTarget): Promise<TargetSnapshot | null> {
  const command = new GetAliasCommand({ FunctionName: target.function, Name: target.alias });
  const alias = await ignoreErrors(client.send(command), NOT_FOUND);
  if (!alias) return null;
  const isWeighted = Object.keys(alias.RoutingConfig?.AdditionalVersionWeights ?? {}).length > 0;
  return {
    release: requireField(alias.FunctionVersion, "the alias's version"),
    deployment: requireField(alias.RevisionId, "the alias's RevisionId"),
    deployedAt: null,
    changedAt: null,
    createdAt: null,
    desired: 1,
    running: 1,
    runningOld: 0,
    rolloutPhase: isWeighted ? 'IN_PROGRESS' : null,
    blockedActions: blockAllActions(isWeighted ? 'weighted' : null),
  };
}

/** Throws only for throttling. The results are in the order of `targets`. */
async function describeAliases(client: LambdaClient, targets: readonly LambdaTarget[]): Promise<DescribeResult[]> {
  let timeoutCount = 0;
  // A call that times out takes about 15 seconds, so trying every alias would exceed the caller's own timeout.
  let unreachableError: Error | undefined;

  async function describeIsolatingError(target: LambdaTarget): Promise<DescribeResult> {
    if (unreachableError) return unreachableError;
    const result = await describeAlias(client, target).catch((error: Error) => error);
    if (isThrottlingError(result)) throw result;
    timeoutCount = hasErrorName(result, 'TimeoutError') ? timeoutCount + 1 : 0;
    if (timeoutCount >= MAX_CONSECUTIVE_TIMEOUT_COUNT) unreachableError = result as Error;
    return result;
  }

  const results: DescribeResult[] = [];
  for (const batch of splitIntoBatches(targets, READS_PER_SECOND)) {
    const [batchResults] = await Promise.all([
      pMap(batch, describeIsolatingError, FAN_OUT_OPTIONS),
      !unreachableError && results.length + batch.length < targets.length && systemClock.sleep(SECOND_MS),
    ]);
    results.push(...batchResults);
  }
  return results;
}

export function createLambdaAdapter(): TargetAdapter<LambdaTarget> {
  const client = new LambdaClient(CLIENT_CONFIG);
  const metrics = new CloudWatchClient(CLIENT_CONFIG);
  const resolveImages = createImageResolver();

  /** Only GetFunction returns the image's URI. If it fails, the image is reported under `fallbackName`. */
  async function describeImages(input: GetFunctionRequest, fallbackName: string): Promise<ReleaseSnapshot['images']> {
    try {
      const { Code } = await client.send(new GetFunctionCommand(input));
      return await resolveImages([requireField(Code?.ResolvedImageUri, "the version's image URI")]);
    } catch (error) {
      return [{ image: fallbackName, digest: 'unreadable', error: String(error) }];
    }
  }

  return {
    describeTargets: (targets) => describeAliases(client, targets),

    async describeRelease(target, release) {
      if (!isVersion(release)) return { status: 'missing', images: [] };
      const input = { FunctionName: target.function, Qualifier: release };
      const version = await ignoreErrors(client.send(new GetFunctionConfigurationCommand(input)), NOT_FOUND);
      if (!version) return { status: 'missing', images: [] };
      // A version runs a fixed digest, so its image is never a tag that can move.
      const image = `${target.function}@sha256:${version.CodeSha256}`;
      // `status` takes precedence over `images`, and would hide this cause.
      if (version.StateReasonCode === 'ImageDeleted')
        return { status: 'active', images: [{ image, digest: 'missing' }] };
      // In any other state, invocations fail.
      if ((version.State ?? 'Active') !== 'Active') return { status: 'inactive', images: [] };
      if (version.PackageType !== 'Image') return { status: 'active', images: [] };
      // After its image is deleted, a version stays Active until Lambda next fetches the image.
      const images = await runWithRetryDeadline(SECONDARY_READ_RETRY_MS, () => describeImages(input, image));
      return { status: 'active', images };
    },

    async getSoakEvidence(target, _release, since, until) {
      // CloudWatch rounds down to the minute, which would count calls to the version before.
      const start = Math.ceil(since / MINUTE_MS) * MINUTE_MS;
      if (until - start < SECOND_MS) return { invoked: false, images: {} };
      const { Datapoints = [] } = await metrics.send(
        new GetMetricStatisticsCommand({
          Namespace: 'AWS/Lambda',
          MetricName: 'Invocations',
          Dimensions: [
            { Name: 'FunctionName', Value: target.function },
            { Name: 'Resource', Value: `${target.function}:${target.alias}` },
          ],
          StartTime: new Date(start),
          EndTime: new Date(until),
          // Whole hours are valid for data of any age.
          Period: (Math.ceil((until - start) / MAX_DATAPOINTS / HOUR_MS) * HOUR_MS) / SECOND_MS,
          Statistics: ['Sum'],
        }),
      );
      return { invoked: Datapoints.some(({ Sum = 0 }) => Sum > 0), images: {} };
    },
  };
}

export function createLambdaActuator(request: ActionRequest, target: LambdaTarget, credentials: Credentials): Actuator {
  const reader = new LambdaClient({ ...CLIENT_CONFIG, credentials });
  const writer = new LambdaClient({
    ...SINGLE_ATTEMPT_CONFIG,
    credentials,
    requestHandler: reader.config.requestHandler,
  });
  return {
    describe: () => describeAlias(reader, target),
    async send() {
      if (request.action !== 'rollback' || !isVersion(request.release)) {
        return { result: 'refused', detail: 'an alias can only be rolled back, and only to a published version' };
      }
      const command = new UpdateAliasCommand({
        FunctionName: target.function,
        Name: target.alias,
        FunctionVersion: request.release,
        // Without this, Lambda keeps the alias's weights, which may route traffic to the failing version.
        RoutingConfig: { AdditionalVersionWeights: {} },
        // Lambda refuses the call if the alias has changed since the decision.
        RevisionId: request.replaces,
      });
      return toExecutionResult('UpdateAlias', writer.send(command));
    },
  };
}
