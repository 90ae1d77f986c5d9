import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import { expect, inject, it } from 'vitest';
import { buildLoopbackEnv, parseLoopbackOrigin } from './loopback.ts';

it.each(['http://127.0.0.1:4566', 'http://localhost:4566', 'http://[::1]:4566'])(
  'parseLoopbackOrigin accepts %s',
  (address) => {
    expect(parseLoopbackOrigin(`${address}/`)).toBe(address);
  },
);

it.each([
  'https://aws.invalid',
  'http://127.0.0.1.aws.invalid',
  'http://localhost@aws.invalid',
  'http://192.0.2.1:4566',
  'localhost:4566',
])('parseLoopbackOrigin rejects %s', (address) => {
  expect(() => parseLoopbackOrigin(address)).toThrow('require a loopback address');
});

it("buildLoopbackEnv removes the user's profile, keys and endpoints, and keeps other variables", () => {
  const userEnv = {
    AWS_PROFILE: 'user-value',
    AWS_ACCESS_KEY_ID: 'user-value',
    AWS_SESSION_TOKEN: 'user-value',
    AWS_CONFIG_FILE: 'user-value',
    AWS_ENDPOINT_URL_DYNAMODB: 'user-value',
    AWS_IGNORE_CONFIGURED_ENDPOINT_URLS: 'user-value',
    AWS_CONTAINER_CREDENTIALS_FULL_URI: 'user-value',
    CDK_DEFAULT_ACCOUNT: 'user-value',
  };
  const env = buildLoopbackEnv({ ...userEnv, EDITOR: 'vi' }, inject('rejectingEndpoint'));
  expect(Object.values(env)).not.toContain('user-value');
  expect(env).toMatchObject({
    EDITOR: 'vi',
    AWS_ENDPOINT_URL: inject('rejectingEndpoint'),
    AWS_EC2_METADATA_DISABLED: 'true',
  });
});

it('routes an AWS call from a unit test to the rejecting endpoint', async () => {
  // Checked first, so that a broken setup fails here and sends nothing.
  expect(process.env.AWS_ENDPOINT_URL).toBe(inject('rejectingEndpoint'));
  await expect(new STSClient().send(new GetCallerIdentityCommand())).rejects.toMatchObject({
    $metadata: { httpStatusCode: 400 },
  });
});
