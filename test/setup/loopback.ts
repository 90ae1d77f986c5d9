import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { devNull } from 'node:os';

export const REGION = 'us-east-1';

/** Returns the origin of `address`. Throws unless it is an HTTP loopback URL. */
export function parseLoopbackOrigin(address: string): string {
  const url = URL.parse(address);
  if (url?.protocol !== 'http:' || !/^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname)) {
    throw new Error(
      `AWS_ENDPOINT_URL is "${address}", but the tests require a loopback address. ` +
        'Unset it to use moto, or set it to http://127.0.0.1:4566 for LocalStack.',
    );
  }
  return url.origin;
}

/** Returns `env` with its AWS and CDK variables replaced by dummy credentials and the loopback `endpoint`. */
export function buildLoopbackEnv(env: NodeJS.ProcessEnv, endpoint: string, accessKey = 'test'): NodeJS.ProcessEnv {
  const noProxy = ['127.0.0.1,localhost', env.no_proxy ?? env.NO_PROXY].filter(Boolean).join(',');
  return {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !/^(AWS|AMAZON|CDK)_/i.test(name))),
    AWS_ENDPOINT_URL: parseLoopbackOrigin(endpoint),
    AWS_REGION: REGION,
    AWS_ACCESS_KEY_ID: accessKey,
    AWS_SECRET_ACCESS_KEY: 'test',
    AWS_CONFIG_FILE: devNull,
    AWS_SHARED_CREDENTIALS_FILE: devNull,
    AWS_EC2_METADATA_DISABLED: 'true',
    CDK_DISABLE_CLI_TELEMETRY: 'true',
    CDK_DISABLE_VERSION_CHECK: 'true',
    NO_PROXY: noProxy,
    no_proxy: noProxy,
  };
}

/** Starts `server` on a free loopback port and returns its origin. */
export async function listenOnLoopback(server: Server): Promise<string> {
  await once(server.listen({ host: '127.0.0.1', port: 0, backlog: 4096 }), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
