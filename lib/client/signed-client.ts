import { AwsV4Signer } from 'aws4fetch';
import { AS_AGENT_HEADER } from '../api/operations.ts';
import { SECOND_MS } from '../common/duration.ts';
import { formatError } from '../healing/errors.ts';
import { type Account, type AccountOptions, openAccount, throwAccountError } from './account.ts';
import { type Client, createClient } from './client.ts';

/** Exceeds the gate function's timeout. */
const REQUEST_TIMEOUT_MS = 70 * SECOND_MS;

/** An emulator can store a real-looking URL, and the SDK's endpoint setting does not apply to `fetch`. */
function requireConfiguredHost(url: string): void {
  const endpoint = process.env.AWS_ENDPOINT_URL;
  if (!endpoint || `.${new URL(url).hostname}`.endsWith(`.${new URL(endpoint).hostname}`)) return;
  throw new Error(`the gate's URL ${url} is outside AWS_ENDPOINT_URL (${endpoint}), so it was not called`);
}

/** Requests are not retried: a repeated `propose` could start a second restart. */
export async function createSignedClient(account: Account, asAgent = false): Promise<Client> {
  const { url } = await account.getAddresses();
  requireConfiguredHost(url);
  return createClient(async (operation, body) => {
    const credentials = await account.credentials().catch(throwAccountError);
    const signed = await new AwsV4Signer({
      ...credentials,
      service: 'lambda',
      region: account.region,
      method: 'POST',
      url: new URL(operation, url).href,
      headers: { 'content-type': 'application/json', ...(asAgent && { [AS_AGENT_HEADER]: 'true' }) },
      body,
    }).sign();
    try {
      const response = await fetch(signed.url, {
        ...signed,
        redirect: 'error',
        signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
      });
      return { status: response.status, body: await response.text() };
    } catch (error) {
      throw new Error(`no response from the gate at ${url} (${formatError((error as Error).cause ?? error)})`);
    }
  });
}

export async function connectToGate(options: AccountOptions, asAgent = false): Promise<Client> {
  return createSignedClient(await openAccount(options), asAgent);
}
