import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { CloudFormationClient, DescribeStackResourceCommand } from '@aws-sdk/client-cloudformation';
import { DescribeTableCommand, DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { GetAliasCommand, LambdaClient, ListFunctionsCommand } from '@aws-sdk/client-lambda';
import { GetParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { expect, inject, it } from 'vitest';
import { GATE_PARAMETER, GATE_STACK, POLICY_PATH, SANDBOX } from '../../lib/core/model/resource-names.ts';
import { createTempDirectory } from '../cli/healgate.ts';
import { buildCdkEnv, CDK_PATH } from './harness/cdk.ts';

const emulator = inject('emulator');

it.skipIf(emulator?.kind !== 'moto')(
  'deploys with the CDK CLI, and leaves the gate and the sandbox where they can be found',
  async () => {
    const home = createTempDirectory();
    const env = buildCdkEnv(emulator.endpoint, home);
    const cdk = (...args: string[]) =>
      promisify(execFile)(process.execPath, [CDK_PATH, ...args, '--no-notices', '--output', join(home, 'out')], {
        env,
      });

    await cdk('bootstrap');
    await cdk('deploy', '--require-approval', 'never');

    const { Parameter } = await new SSMClient().send(new GetParameterCommand({ Name: GATE_PARAMETER }));
    const { table } = JSON.parse(Parameter?.Value ?? '');
    const { Table } = await new DynamoDBClient().send(new DescribeTableCommand({ TableName: table }));
    expect(Table?.TableStatus).toBe('ACTIVE');
    const { Functions = [] } = await new LambdaClient().send(new ListFunctionsCommand());
    for (const name of ['triage', 'gate', 'api', 'executor']) {
      const deployed = Functions.find(({ Description }) => Description === `healgate ${name}`);
      expect(deployed?.Environment?.Variables?.TABLE).toBe(table);
    }

    const policy = await new SSMClient().send(new GetParameterCommand({ Name: `${POLICY_PATH}/sandbox` }));
    const { lambda } = JSON.parse(policy.Parameter?.Value ?? '');
    const { StackResourceDetail } = await new CloudFormationClient().send(
      new DescribeStackResourceCommand({ StackName: GATE_STACK, LogicalResourceId: SANDBOX.function }),
    );
    expect(StackResourceDetail?.PhysicalResourceId).toBe(lambda.function);
    const alias = new GetAliasCommand({ FunctionName: lambda.function, Name: lambda.alias });
    expect((await new LambdaClient().send(alias)).FunctionVersion).toBe('1');
  },
);
