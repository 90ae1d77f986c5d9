import { afterEach, describe, expect, it, vi } from 'vitest';
import { createClient } from '../../lib/client/client.ts';
import { createSignedClient } from '../../lib/client/signed-client.ts';

describe.each([404, 502])('a %i from the Lambda service', (status) => {
  const client = createClient(async () => ({ status, body: '{}' }));

  it.each([
    ['status', {}],
    ['incident', { service: 'shop' }],
  ])('does not say that %s may have acted', async (operation, input) => {
    await expect(client(operation, input)).rejects.toThrow(`the gate answered ${status}: try again`);
  });

  it('says that a command may have acted', async () => {
    await expect(client('resume', { service: null })).rejects.toThrow('may or may not have acted');
  });
});

describe('createSignedClient with AWS_ENDPOINT_URL', () => {
  afterEach(() => vi.unstubAllEnvs());

  /** Creates a client, and sends no request. */
  function createClientFor(url) {
    vi.stubEnv('AWS_ENDPOINT_URL', 'http://localhost:4566');
    return createSignedClient({ getAddresses: async () => ({ url }) });
  }

  it.each(['https://gate.example/', 'http://notlocalhost:4566/'])('refuses %s', async (url) => {
    await expect(createClientFor(url)).rejects.toThrow(`${url} is outside AWS_ENDPOINT_URL`);
  });

  it.each(['http://localhost:4566/', 'http://id.lambda-url.us-east-1.localhost:4566/'])('accepts %s', async (url) => {
    await expect(createClientFor(url)).resolves.toBeTypeOf('function');
  });
});
