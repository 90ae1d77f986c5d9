import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { CloudWatchClient } from '@aws-sdk/client-cloudwatch';
import { GetAliasCommand, GetFunctionConfigurationCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { GetParameterCommand, PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Sandbox } from '../../lib/infra/sandbox.ts';
import { CLI_PATH } from '../cli/healgate.ts';
import { buildLoopbackEnv } from '../setup/loopback.ts';
import { emulator, startCloud } from './harness/cloud.ts';
import { putAlarm, putInvocations } from './harness/cloudwatch.ts';
import { createErrorReply, createJsonReply } from './harness/proxy.ts';

const waitUntil = (check) => vi.waitFor(check, { timeout: 45_000, interval: 100 });

async function startSandbox() {
  const cloud = await startCloud((stack, gate) => void new Sandbox(stack, 'Sandbox', gate));
  onTestFinished(cloud.stop);
  const { endpoint } = cloud;
  const [ssm, lambda, cloudwatch] = [SSMClient, LambdaClient, CloudWatchClient].map(
    (Client) => new Client({ endpoint }),
  );
  const Name = '/healgate/services/sandbox';
  const policy = JSON.parse((await ssm.send(new GetParameterCommand({ Name }))).Parameter.Value);
  const FunctionName = policy.lambda.function;
  const [AlarmName] = policy.alarms;

  // moto's CloudFormation skips alarms, and moto evaluates none.
  const setAlarm = await putAlarm(cloudwatch, AlarmName, {
    Namespace: 'AWS/Lambda',
    ComparisonOperator: 'GreaterThanOrEqualToThreshold',
  });
  await setAlarm('OK');

  const getLiveRelease = async () =>
    (await lambda.send(new GetAliasCommand({ FunctionName, Name: 'live' }))).FunctionVersion;
  const getVariables = async (Qualifier) =>
    (await lambda.send(new GetFunctionConfigurationCommand({ FunctionName, Qualifier }))).Environment?.Variables ?? {};

  /** The version that served each call. */
  const invokedVersions = [];
  cloud.addMiddleware(async ({ action, path, input }, next) => {
    // The harness calls its stack Test.
    if (action === 'cloudformation:DescribeStackResource' && input.StackName === 'Healgate') {
      const body = new URLSearchParams({ ...input, StackName: 'Test' });
      const headers = {
        authorization: 'AWS4-HMAC-SHA256 Credential=test/20270101/us-east-1/cloudformation/aws4_request',
      };
      const reply = await fetch(endpoint, { method: 'POST', headers, body });
      return { status: reply.status, headers: {}, body: Buffer.from(await reply.arrayBuffer()) };
    }
    if (action !== 'lambda:Invoke' || !path.includes(FunctionName)) return next();
    await putInvocations(cloudwatch, { function: FunctionName, alias: 'live', count: 1, at: cloud.now() });
    invokedVersions.push(await getLiveRelease());
    return createJsonReply('ok');
  });

  function startDrill(...args) {
    const env = buildLoopbackEnv(process.env, endpoint, 'person');
    const child = spawn(process.execPath, [CLI_PATH, 'drill', '--interval', '1s', ...args], { env });
    onTestFinished(() => void child.kill('SIGKILL'));
    const output = { stdout: '', stderr: '' };
    for (const stream of ['stdout', 'stderr']) child[stream].on('data', (text) => (output[stream] += text));
    return { child, output, ended: once(child, 'close').then(([status]) => ({ status, ...output })) };
  }

  /** Advances the clock until the drill has invoked a failing version, and returns that version. */
  async function waitForFailingVersion({ output }) {
    await waitUntil(async () => {
      if (!output.stderr.includes('publishing')) {
        const before = invokedVersions.length;
        await vi.waitFor(() => expect(invokedVersions.length).toBeGreaterThan(before), { timeout: 3000 });
        if (!output.stderr.includes('publishing')) await cloud.advanceMinutes(1);
      }
      expect(output.stderr).toContain('fails every call');
    });
    const version = await getLiveRelease();
    await waitUntil(() => expect(invokedVersions).toContain(version));
    return version;
  }

  const updateParameter = (change) =>
    ssm.send(
      new PutParameterCommand({
        Name,
        Value: JSON.stringify({ ...policy, ...change }),
        Type: 'String',
        Overwrite: true,
      }),
    );
  return { ...cloud, startDrill, waitForFailingVersion, setAlarm, getLiveRelease, getVariables, updateParameter };
}

describe.skipIf(emulator?.kind !== 'moto')('healgate drill', { timeout: 180_000 }, () => {
  it('gets the good version confirmed, breaks it and sees the gate roll back, twice', async () => {
    const cloud = await startSandbox();
    for (const version of ['2', '3']) {
      const drill = cloud.startDrill();
      expect(await cloud.waitForFailingVersion(drill)).toBe(version);
      expect(await cloud.getVariables(version)).toEqual({ FAULT: expect.stringContaining('drill') });
      expect(await cloud.getVariables('$LATEST')).toEqual({});

      cloud.advanceClock(1000);
      await cloud.setAlarm('ALARM');
      cloud.advanceClock(120_000);
      await cloud.runSweep();

      const { status, stdout, stderr } = await drill.ended;
      expect(status, stderr).toBe(0);
      expect(stdout).toMatch(
        new RegExp(`version ${version} back to 1 \\(alarm \\w+, decision 2m\\w*, rollback \\w+\\)`),
      );
      expect(stderr).toMatch(/waiting.*incident opened.*rollback to 1/s);
      expect(await cloud.getLiveRelease()).toBe('1');
      await cloud.setAlarm('OK');
    }
    const aliasUpdates = cloud.calls.filter(
      ({ action, caller }) => action === 'lambda:UpdateAlias' && caller === 'person',
    );
    expect(aliasUpdates.map(({ input }) => input.FunctionVersion)).toEqual(['2', '3']);
  });

  it('restores the alias on Ctrl-C, on a timeout and when AWS fails', async () => {
    const cloud = await startSandbox();
    async function expectAliasRestored({ ended }, expected) {
      const result = await ended;
      expect(result).toMatchObject(expected);
      expect(result.stderr).toContain('put the alias back to version 1');
      expect(await cloud.getLiveRelease()).toBe('1');
      await cloud.advanceMinutes(1);
    }

    const interrupted = cloud.startDrill('--json');
    await cloud.waitForFailingVersion(interrupted);
    interrupted.child.kill('SIGINT');
    await expectAliasRestored(interrupted, { status: 1, stdout: expect.stringContaining('"result":"interrupted"') });

    await expectAliasRestored(cloud.startDrill('--timeout', '5s'), {
      status: 1,
      stdout: 'sandbox: no rollback within 5s\n',
    });

    cloud.addMiddleware(({ action }, next) =>
      action === 'lambda:Invoke' ? createErrorReply('AccessDeniedException', 403) : next(),
    );
    await expectAliasRestored(cloud.startDrill(), { status: 2, stderr: expect.stringContaining('no permission') });
  });

  it("refuses a service that is not the sandbox's, whatever its name, and calls no function", async () => {
    const cloud = await startSandbox();
    await cloud.updateParameter({ lambda: { function: 'pay', alias: 'live' } });
    for (const [args, cause] of [
      [[], "sandbox is not the sandbox's service"],
      [['checkout'], 'no service named checkout'],
      [['--timeout', '10'], '--timeout must be a duration with its unit'],
    ]) {
      expect(await cloud.startDrill(...args).ended).toMatchObject({
        status: 2,
        stderr: expect.stringContaining(cause),
      });
    }
    expect(cloud.calls.filter(({ action, caller }) => caller === 'person' && /^lambda:/.test(action))).toEqual([]);
  });
});
