import {
  CreateAliasCommand,
  GetAliasCommand,
  LambdaClient,
  UpdateAliasCommand,
  UpdateFunctionCodeCommand,
  waitUntilFunctionUpdatedV2,
  waitUntilPublishedVersionActive,
} from '@aws-sdk/client-lambda';
import { Code, Function as LambdaFunction, Runtime } from 'aws-cdk-lib/aws-lambda';
import { strToU8, zipSync } from 'fflate';
import { MINUTE_MS } from '../../../lib/common/duration.ts';
import { Protection } from '../../../lib/infra/index.ts';
import { startAlarmedCloud } from './alarmed-cloud.ts';
import { putInvocations } from './cloudwatch.ts';

const FunctionName = 'pay';
const Name = 'live';
const ALARM = 'pay-errors';

/** For one test: a cloud with the protected alias `pay:live` at version 1, whose alarm is OK. The gate has not seen it. */
export async function startPay() {
  const cloud = await startAlarmedCloud(ALARM, (stack) => {
    new LambdaFunction(stack, 'Function', {
      functionName: FunctionName,
      runtime: Runtime.NODEJS_26_X,
      handler: 'index.handler',
      code: Code.fromInline('exports.handler = async () => 0;'),
    });
    new Protection(stack, FunctionName, {
      target: { lambda: { function: FunctionName, alias: Name } },
      alarms: [ALARM],
      soak: '2m',
    });
  });
  const client = new LambdaClient({ endpoint: cloud.endpoint });
  let buildCount = 0;

  async function publishVersion() {
    // Lambda publishes no new version of code that has not changed.
    const ZipFile = zipSync({ 'index.js': strToU8(`exports.handler = async () => ${++buildCount};`) });
    const { Version = '' } = await client.send(new UpdateFunctionCodeCommand({ FunctionName, ZipFile, Publish: true }));
    const waiterConfig = { client, maxWaitTime: 120, minDelay: 1 };
    await waitUntilFunctionUpdatedV2(waiterConfig, { FunctionName });
    await waitUntilPublishedVersionActive(waiterConfig, { FunctionName, Qualifier: Version });
    return Version;
  }
  await client.send(new CreateAliasCommand({ FunctionName, Name, FunctionVersion: await publishVersion() }));

  const recordInvocations = (count: number, alias = Name) =>
    putInvocations(cloud.cloudwatch, { function: FunctionName, alias, count, at: cloud.now() });

  return {
    ...cloud,
    recordInvocations,

    /** Lets the live version soak, with `invocations` on the way. */
    async completeSoak(invocations = 5) {
      await cloud.runSweep();
      cloud.advanceClock(2 * MINUTE_MS);
      await recordInvocations(invocations);
      // Calls count only once the alarm has had the time to judge them.
      cloud.advanceClock(MINUTE_MS);
      await cloud.advanceMinutes(1);
    },

    /** Does what a pipeline would: publishes a version and points the alias at it, with `weights` for another. */
    async deploy(weights: Record<string, number> = {}) {
      const RoutingConfig = { AdditionalVersionWeights: weights };
      await client.send(
        new UpdateAliasCommand({ FunctionName, Name, FunctionVersion: await publishVersion(), RoutingConfig }),
      );
    },

    async getLiveRelease() {
      const alias = await client.send(new GetAliasCommand({ FunctionName, Name }));
      const weights = alias.RoutingConfig?.AdditionalVersionWeights ?? {};
      return { release: alias.FunctionVersion, revision: alias.RevisionId, weights };
    },

    listUpdateCalls: () => cloud.getProductCalls('lambda:UpdateAlias'),
  };
}
