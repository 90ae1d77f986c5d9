// A loopback server that fakes SSM and the gate's URL, backed by a simulation. The access key id is the caller's role.

import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { AS_AGENT_HEADER } from '../../lib/api/operations.ts';
import type { Role } from '../../lib/core/model/settings.ts';
import { getRoleArn } from '../../lib/sim/identities.ts';
import { CLI_PATH, createTempDirectory } from './healgate.ts';

/** `ssm` and `url` may return `[status, body]` to override the response. */
export async function startFakeGate(simulation, { ssm, url }: { ssm?; url? } = {}) {
  const handleRequest = async (request) => {
    const body = await text(request);
    if (request.headers['x-amz-target']) {
      const Value = JSON.stringify({ v: 1, url: `${origin}/`, table: 'table', bucket: 'bucket' });
      return ssm?.() ?? [200, { Parameter: { Value } }];
    }
    const operation = request.url.slice(1);
    const role = /Credential=(\w+)/.exec(request.headers.authorization)?.[1] as Role;
    const override = await url?.(operation, JSON.parse(body));
    if (override) return override;
    const reply = await simulation.platform.sendHttpRequest({
      operation,
      body,
      callerArn: getRoleArn(role),
      asAgent: AS_AGENT_HEADER in request.headers,
    });
    return [reply.status, JSON.parse(reply.body)];
  };
  const server = createServer(async (request, response) => {
    const [status, body] = await handleRequest(request);
    response.writeHead(status).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const isolatedEnv = {
    HOME: createTempDirectory(),
    AWS_REGION: 'us-east-1',
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_ENDPOINT_URL: origin,
  };

  const getEnv = (role) => ({
    ...isolatedEnv,
    ...(role && { AWS_ACCESS_KEY_ID: role, AWS_SECRET_ACCESS_KEY: 'dummy' }),
  });
  const runCli = (command, role: string | null = 'operator') =>
    new Promise<{ status: unknown; stdout: string; stderr: string }>((resolve) => {
      const args = [CLI_PATH, ...(Array.isArray(command) ? command : command.split(' '))];
      execFile(process.execPath, args, { env: getEnv(role) }, (error, stdout, stderr) =>
        resolve({ status: error ? error.code : 0, stdout, stderr }),
      );
    });
  return Object.assign(runCli, { getEnv });
}
