// A loopback server for the real SDK clients. Each test supplies a handler for every operation.

import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished, vi } from 'vitest';

// biome-ignore lint/suspicious/noExplicitAny: a request body is whatever JSON the SDK sent.
type Input = any;
/** A JSON response body, or a function that writes the response. */
type Reply = object | ((response: ServerResponse) => void);
type OperationHandler = (input: Input, callIndex: number, url: URL) => Reply;

export const replyWithError =
  (name: string, status = 400, fields: object = {}) =>
  (response: ServerResponse) => {
    response
      .writeHead(status, { 'x-amzn-errortype': name })
      .end(JSON.stringify({ __type: name, message: 'no', ...fields }));
  };
export const replyWithXml =
  (body: string, status = 200) =>
  (response: ServerResponse) => {
    response.writeHead(status).end(body);
  };
export const closeConnection = (response: ServerResponse) => response.destroy();

function parseBody(body: string, type = ''): Input {
  if (type.includes('urlencoded')) return Object.fromEntries(new URLSearchParams(body));
  return body.startsWith('{') && !type.includes('ndjson') ? JSON.parse(body) : body;
}

/** An operation of a REST service is keyed by its HTTP method. */
export async function startCannedAws(handlers: Record<string, OperationHandler>) {
  const calls: { operation: string; input: Input; url: URL; headers: IncomingHttpHeaders }[] = [];
  const getInputs = (name: string) => calls.filter(({ operation }) => operation === name).map(({ input }) => input);
  const server = createServer(async (request, response) => {
    const { headers } = request;
    const input = parseBody(await text(request), headers['content-type']);
    const operation = String(headers['x-amz-target'] ?? input.Action ?? request.method).replace(/.*\./, '');
    const url = new URL(request.url ?? '', 'http://127.0.0.1');
    const callIndex = getInputs(operation).length;
    calls.push({ operation, input, url, headers });
    const reply = handlers[operation]?.(input, callIndex, url) ?? replyWithError(`Unexpected${operation}`);
    if (typeof reply === 'function') reply(response);
    else response.end(JSON.stringify(reply));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  vi.stubEnv('AWS_ENDPOINT_URL', `http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  vi.stubEnv('AWS_REGION', 'us-east-1');
  vi.stubEnv('AWS_ACCESS_KEY_ID', 'testing');
  vi.stubEnv('AWS_SECRET_ACCESS_KEY', 'testing');
  vi.stubEnv('AWS_EC2_METADATA_DISABLED', 'true');
  onTestFinished(() => {
    vi.unstubAllEnvs();
    server.close();
    server.closeAllConnections();
  });
  return { calls, getInputs };
}
