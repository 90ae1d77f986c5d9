import { execFile } from 'node:child_process';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { GetParameterCommand, PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { onTestFinished } from 'vitest';
import { GATE_PARAMETER, SETTINGS_PARAMETER } from '../../../lib/core/model/resource-names.ts';
import { CLI_PATH } from '../../cli/healgate.ts';
import { buildLoopbackEnv, listenOnLoopback, REGION } from '../../setup/loopback.ts';

/** The event that Lambda builds for a request signed by the role `roleName`. */
export function buildUrlEvent(account: string, roleName: string, { path, body, method = 'POST', headers = {} }) {
  const iam = { userArn: `arn:aws:sts::${account}:assumed-role/${roleName}/session` };
  return {
    version: '2.0',
    rawPath: path,
    headers,
    requestContext: { http: { method }, authorizer: { iam } },
    body: Buffer.from(body).toString('base64'),
    isBase64Encoded: true,
  };
}

/**
 * A fake Function URL. It treats the access key that signed a request as the name of the caller's role,
 * and checks no signature. Returns a function that runs the built CLI as the proposer `agent`, `viewer` or `operator`.
 */
export async function startFunctionUrl(cloud) {
  const server = createServer(async (request, response) => {
    const signed = new RegExp(`Credential=(\\w+)/\\d+/${REGION}/lambda/aws4_request`).exec(
      request.headers.authorization,
    );
    if (!signed) return response.writeHead(403).end('{"Message":"Forbidden"}');
    const { url: path, method, headers: requestHeaders } = request;
    const event = buildUrlEvent(cloud.account, signed[1], {
      path,
      method,
      headers: requestHeaders,
      body: await buffer(request),
    });
    const { statusCode, headers, body } = await cloud.invoke('api', event);
    response.writeHead(statusCode, headers).end(body);
  });
  const url = `${await listenOnLoopback(server)}/`;
  onTestFinished(() => void server.close());

  const ssm = new SSMClient({ endpoint: cloud.endpoint });
  async function updateParameter(Name, change) {
    const { Parameter } = await ssm.send(new GetParameterCommand({ Name }));
    const Value = JSON.stringify({ ...JSON.parse(Parameter.Value), ...change });
    await ssm.send(new PutParameterCommand({ Name, Value, Overwrite: true, Type: 'String' }));
  }
  const buildProposerEntry = (role) => [role, { role, principal: `arn:aws:iam::${cloud.account}:role/team/${role}` }];
  await updateParameter(GATE_PARAMETER, { url });
  await updateParameter(SETTINGS_PARAMETER, {
    proposers: Object.fromEntries(['agent', 'viewer', 'operator'].map(buildProposerEntry)),
  });

  return (role, ...args) =>
    new Promise((resolve) => {
      const env = buildLoopbackEnv(process.env, cloud.endpoint, role);
      execFile(process.execPath, [CLI_PATH, ...args], { env }, (error, stdout, stderr) =>
        resolve({ status: error?.code ?? 0, stdout, stderr }),
      );
    });
}
