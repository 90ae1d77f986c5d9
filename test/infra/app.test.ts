import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { AwsSolutionsChecks } from 'cdk-nag';
import { expect, it, onTestFinished } from 'vitest';
import { STACK_MARKERS } from '../../lib/infra/fleet-plan.ts';
import { Sandbox } from '../../lib/infra/sandbox.ts';
import { createStacks, synthesizeStack } from './stacks.ts';

/** Runs the built app as the CDK CLI would. */
function synthesizeApp(context: object) {
  const config = JSON.parse(readFileSync('cdk.json', 'utf8'));
  const outputDirectory = mkdtempSync(join(tmpdir(), 'healgate-'));
  onTestFinished(() => rmSync(outputDirectory, { recursive: true }));
  const env = {
    ...process.env,
    CDK_OUTDIR: outputDirectory,
    CDK_CONTEXT_JSON: JSON.stringify({ ...config.context, ...context }),
  };
  const { status, stderr } = spawnSync(config.app, { shell: true, env, encoding: 'utf8' });
  return { status, stderr, readTemplate: () => readFileSync(join(outputDirectory, 'Healgate.template.json'), 'utf8') };
}

it.each([
  [{}, true],
  [{ ephemeral: 'true' }, false],
])('synthesizes from the build with the context %j (ledger locked: %s)', (context, locked) => {
  const { status, stderr, readTemplate } = synthesizeApp(context);
  expect(status, stderr).toBe(0);
  expect(readTemplate().includes('ObjectLockEnabled')).toBe(locked);
  // `healgate deploy` identifies the stack and its mode by these two values.
  expect(JSON.parse(readTemplate()).Description).toBe(STACK_MARKERS.gate);
  expect(readTemplate().includes('"Custom::S3AutoDeleteObjects"')).toBe(!locked);
});

it.each([
  [{ ephemeral: 'ture' }, 'the context value `ephemeral` is not valid'],
  [{ email: 'nobody' }, 'the context value `email` is not valid'],
  [{ operator: 'OnCall' }, 'must be the ARN of an IAM role'],
])('rejects the context %j', (context, cause) => {
  const { status, stderr } = synthesizeApp(context);
  expect(status).not.toBe(0);
  expect(stderr).toContain(cause);
});

it('makes `operator` a proposer, and subscribes `email`', () => {
  const operator = 'arn:aws:iam::111122223333:role/OnCall';
  const template = synthesizeApp({ operator, email: 'oncall@example.com' }).readTemplate();
  expect(template).toContain(JSON.stringify(`"principal":"${operator}","role":"operator"`).slice(1, -1));
  expect(template).toContain('"Endpoint": "oncall@example.com"');
});

it('keeps nothing that outlives an ephemeral stack, and deletes the functions before it empties the bucket', () => {
  const template = synthesizeApp({ ephemeral: true }).readTemplate();
  const resources = Object.entries(JSON.parse(template).Resources).map(([id, resource]) => ({ id, ...resource }));
  // Lambda deletes a function's versions with it.
  const retained = resources.filter(({ DeletionPolicy = 'Delete' }) => DeletionPolicy !== 'Delete');
  expect(retained.map(({ Type }) => Type)).toEqual(['AWS::Lambda::Version']);
  expect(template).not.toMatch(/AWSLambdaBasicExecutionRole|logs:CreateLogGroup/);
  const autoDeleteResource = resources.find(({ Type }) => Type === 'Custom::S3AutoDeleteObjects');
  const gateFunction = resources.find(({ Properties }) => Properties?.Description === 'healgate gate');
  expect(gateFunction.DependsOn).toContain(autoDeleteResource.id);
});

it.each([true, false])('protects the sandbox, and passes cdk-nag (ephemeral: %s)', (ephemeral) => {
  const { stack, gate } = createStacks(() => ({ ephemeral }));
  new Sandbox(stack, 'Sandbox', gate);
  expect(synthesizeStack(stack).readJsonParameter('/healgate/services/sandbox')).toMatchObject({
    lambda: { function: 'SandboxFunction', alias: 'live' },
    alarms: ['SandboxErrors'],
    logGroups: ['SandboxLogs'],
  });
  expect(new AwsSolutionsChecks().validateScope(stack).violations).toEqual([]);
});
