// The Lambda calls that a drill makes on the sandbox's function.

import { CloudFormationClient, DescribeStackResourceCommand } from '@aws-sdk/client-cloudformation';
import {
  type AliasConfiguration,
  GetAliasCommand,
  GetFunctionConfigurationCommand,
  InvokeCommand,
  LambdaClient,
  PublishVersionCommand,
  UpdateAliasCommand,
  UpdateFunctionConfigurationCommand,
  waitUntilFunctionUpdatedV2,
} from '@aws-sdk/client-lambda';
import { formatTimestamp } from '../../common/duration.ts';
import type { Policy, ServiceConfig } from '../../core/model/policy.ts';
import { GATE_STACK, SANDBOX } from '../../core/model/resource-names.ts';
import { CLIENT_CONFIG } from '../../sdk/clients.ts';
import { ignoreErrors, requireField } from '../../sdk/responses.ts';

export interface AliasPosition {
  readonly version: string;
  readonly revision: string;
}

export interface DrillService {
  getPosition(): Promise<AliasPosition>;
  invokeAlias(): Promise<void>;
  /** Returns the new version's number, and leaves $LATEST as it was. */
  publishFailingVersion(): Promise<string>;
  /** Returns `undefined`, and changes nothing, if the alias has changed since `from`. */
  moveAlias(from: AliasPosition, version: string): Promise<AliasPosition | undefined>;
}

/** Reads the name from CloudFormation, because any function can be given the sandbox's name or tags. */
async function getSandboxFunctionName(): Promise<string | undefined> {
  const command = new DescribeStackResourceCommand({ StackName: GATE_STACK, LogicalResourceId: SANDBOX.function });
  const reply = await ignoreErrors(new CloudFormationClient(CLIENT_CONFIG).send(command), 'ValidationError');
  return reply?.StackResourceDetail?.PhysicalResourceId;
}

export const isSandboxAlias = ({ lambda }: ServiceConfig, sandboxFunctionName: string | undefined): boolean =>
  lambda !== undefined && lambda.function === sandboxFunctionName;

/** Returns `undefined` for a service that is not the sandbox's. */
export async function createDrillService({ lambda }: Policy): Promise<DrillService | undefined> {
  if (!lambda || lambda.function !== (await getSandboxFunctionName())) return undefined;
  const { function: FunctionName, alias: Name } = lambda;
  const client = new LambdaClient(CLIENT_CONFIG);

  const toPosition = (alias: AliasConfiguration): AliasPosition => ({
    version: requireField(alias.FunctionVersion, "the alias's version"),
    revision: requireField(alias.RevisionId, "the alias's RevisionId"),
  });
  // Lambda refuses an update, or a new version, while the last update is in progress.
  const waitUntilUpdated = (): Promise<unknown> =>
    waitUntilFunctionUpdatedV2({ client, minDelay: 1, maxDelay: 2, maxWaitTime: 120 }, { FunctionName });

  async function setVariables(Variables: Record<string, string>): Promise<void> {
    await waitUntilUpdated();
    await client.send(new UpdateFunctionConfigurationCommand({ FunctionName, Environment: { Variables } }));
    await waitUntilUpdated();
  }

  return {
    getPosition: async () => toPosition(await client.send(new GetAliasCommand({ FunctionName, Name }))),

    async invokeAlias() {
      await client.send(new InvokeCommand({ FunctionName, Qualifier: Name }));
    },

    async publishFailingVersion() {
      const { Environment } = await client.send(new GetFunctionConfigurationCommand({ FunctionName }));
      // Restoring variables that could not be read would erase them.
      if (Environment?.Error) throw new Error(`cannot read the function's variables: ${Environment.Error.Message}`);
      // An interrupted drill may have left `SANDBOX.fault` set.
      const { [SANDBOX.fault]: _, ...variables } = Environment?.Variables ?? {};
      try {
        // The timestamp makes the configuration unique: Lambda publishes no new version of an unchanged function.
        const fault = `broken by healgate drill at ${formatTimestamp(Date.now())}`;
        await setVariables({ ...variables, [SANDBOX.fault]: fault });
        const { Version } = await client.send(new PublishVersionCommand({ FunctionName }));
        return requireField(Version, 'the new version');
      } finally {
        await setVariables(variables);
      }
    },

    async moveAlias({ revision: RevisionId }, FunctionVersion) {
      const command = new UpdateAliasCommand({ FunctionName, Name, FunctionVersion, RevisionId });
      const alias = await ignoreErrors(client.send(command), 'PreconditionFailedException');
      return alias && toPosition(alias);
    },
  };
}
