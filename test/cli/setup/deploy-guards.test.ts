// Tests the checks of `deploy` on existing stacks, with mocked AWS responses and a mocked CDK.
import { join } from 'node:path';
import { CloudFormationClient } from '@aws-sdk/client-cloudformation';
import { SSMClient } from '@aws-sdk/client-ssm';
import { STSClient } from '@aws-sdk/client-sts';
import { beforeEach, expect, it, vi } from 'vitest';
import { printStderr } from '../../../lib/cli/output.ts';
import { runCommand } from '../../../lib/cli/setup/deploy.ts';
import { deployStacks } from '../../../lib/cli/setup/deploy-cdk.ts';
import { POLICY_PATH, SANDBOX } from '../../../lib/core/model/resource-names.ts';
import { STACK_MARKERS } from '../../../lib/infra/fleet-plan.ts';
import { createTempDirectory } from '../healgate.ts';

vi.mock('../../../lib/cli/output.ts');
vi.mock('../../../lib/cli/setup/deploy-cdk.ts');
vi.mock('../../../lib/cli/setup/deploy-targets.ts', () => ({
  readTargets: async () => ({ definitions: {}, errors: [] }),
}));
vi.mock('../../../lib/client/account.ts', () => ({
  throwAccountError: (error) => Promise.reject(error),
  openAccount: async () => ({ region: 'us-east-1', getAddresses: async () => ({}) }),
}));
beforeEach(() => void vi.clearAllMocks());

const PAY_CONFIG = 'services:\n  pay:\n    ecs: { cluster: shop, service: pay }\n';
const EPHEMERAL_CONFIG = `${PAY_CONFIG}ephemeral: true\n`;
const bucket = { ResourceType: 'AWS::S3::Bucket' };
const buildGateStack = (...resources) => ({
  StackName: 'Healgate',
  TemplateDescription: STACK_MARKERS.gate,
  resources,
});
const serviceStack = {
  StackName: 'Healgate-Services-1',
  TemplateDescription: STACK_MARKERS.services,
  resources: [{ ResourceType: 'AWS::SSM::Parameter', PhysicalResourceId: `${POLICY_PATH}/pay` }],
};
const getStderr = () => vi.mocked(printStderr).mock.calls.join('\n');

function runDeploy(text, stacks, options = {}) {
  vi.spyOn(STSClient.prototype, 'send').mockImplementation(async () => ({
    Account: '111122223333',
    Arn: 'arn:aws:iam::111122223333:user/deployer',
  }));
  const Parameters = [{ Name: '/cdk-bootstrap/hnb659fds/version' }];
  vi.spyOn(SSMClient.prototype, 'send').mockImplementation(async () => ({ Parameters }));
  vi.spyOn(CloudFormationClient.prototype, 'send').mockImplementation(async ({ input }) => ({
    StackSummaries: stacks,
    StackResourceSummaries: stacks.find(({ StackName }) => StackName === input.StackName)?.resources,
  }));
  return runCommand(join(createTempDirectory({ 'healgate.yaml': text }), 'healgate.yaml'), { yes: true, ...options });
}

it.each([
  [
    'to make a durable gate ephemeral',
    EPHEMERAL_CONFIG,
    [buildGateStack(bucket)],
    /:4: ephemeral: the deployed gate is durable/,
  ],
  [
    "a gate's stack with no marker",
    PAY_CONFIG,
    [{ ...buildGateStack(bucket), TemplateDescription: undefined }],
    /make the stack Healgate,/,
  ],
  [
    "a services' stack with another description",
    PAY_CONFIG,
    [{ ...serviceStack, TemplateDescription: 'Ours' }],
    /make the stack Healgate-Services-1,/,
  ],
  [
    'to drop a service for another with --yes alone',
    PAY_CONFIG.replace('pay:', 'cart:'),
    [buildGateStack(), serviceStack],
    /add --prune/,
  ],
  ['to drop every service with --yes alone', 'services: {}\n', [buildGateStack(), serviceStack], /add --prune/],
])('deploy refuses %s', async (_case, text, stacks, message) => {
  await expect(runDeploy(text, stacks)).rejects.toThrow(message);
  expect(deployStacks).not.toHaveBeenCalled();
});

it.each([
  ['a first gate that is ephemeral', EPHEMERAL_CONFIG, [], {}],
  [
    'an ephemeral gate again',
    EPHEMERAL_CONFIG,
    [buildGateStack(bucket, { ResourceType: 'Custom::S3AutoDeleteObjects' })],
    {},
  ],
  ['the same services again', PAY_CONFIG, [buildGateStack(bucket), serviceStack], {}],
  ['a stack that never had a template', PAY_CONFIG, [{ StackName: 'Healgate', StackStatus: 'REVIEW_IN_PROGRESS' }], {}],
  ['fewer services with --prune', 'services: {}\n', [buildGateStack(), serviceStack], { prune: true }],
])('deploy accepts %s', async (_case, text, stacks, options) => {
  expect(await runDeploy(text, stacks, options)).toBe(0);
  expect(deployStacks).toHaveBeenCalledOnce();
  expect(getStderr()).not.toContain('-c email');
});

it('deploy --diff lists the services to be removed, without --prune', async () => {
  expect(await runDeploy('services: {}\n', [buildGateStack(), serviceStack], { diff: true })).toBe(0);
  expect(getStderr()).toContain('ends their protection: pay');
  expect(deployStacks).not.toHaveBeenCalled();
});

it("deploy warns that the sandbox's subscription and operator will be removed", async () => {
  await runDeploy(PAY_CONFIG, [buildGateStack({ LogicalResourceId: SANDBOX.function, PhysicalResourceId: 'fn' })], {
    diff: true,
  });
  expect(getStderr()).toMatch(/drops the subscription from `-c email`.*drops the proposer from `-c operator`/s);
});
