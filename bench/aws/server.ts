// A loopback AWS endpoint. It parses each protocol, delays and records each call, and dispatches it to a handler.
import { createServer, type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { buildLoopbackEnv, listenOnLoopback } from '../../test/setup/loopback.ts';
import { toXml } from './xml.ts';

export interface AwsCall {
  readonly operation: string;
  readonly body: string;
  readonly headers: IncomingHttpHeaders;
  readonly startedAt: number;
  /** `Infinity` while the call is in flight. */
  endedAt: number;
  readUnits?: number;
  writeUnits?: number;
}

/**
 * Handlers by operation name. Each declares its own `input` type, and returns a `Response`, a body string, or an object
 * to serialize, which is an error if it has `__type`.
 */
export type AwsHandlers = Record<string, (input: never, call: AwsCall) => unknown>;

export interface AwsServer extends Disposable {
  /** A complete environment that sends every SDK call to this server. */
  readonly env: NodeJS.ProcessEnv;
  delayMs: number;
  /** Returns and clears the recorded calls. Throws if a handler failed, because the client may then have skipped calls. */
  takeCalls(): AwsCall[];
}

/** The operations of REST protocols, which are identified by method and path. */
const ROUTES = Object.entries({
  Gate: /^POST \/gate\/(?<operation>.+)/,
  Converse: /^POST \/model\/.+\/converse$/,
  ListFunctions: /^GET \/[\d-]+\/functions\/?$/,
  GetFunction: /^GET \/[\d-]+\/functions\/[^/]+$/,
  GetFunctionConfiguration: /^GET \/.+\/configuration$/,
  UpdateFunctionConfiguration: /^PUT \/.+\/configuration$/,
  PublishVersion: /^POST \/.+\/versions$/,
  Invoke: /^POST \/.+\/invocations$/,
  ListAliases: /^GET \/.+\/aliases$/,
  GetAlias: /^GET \/.+\/(?<name>[^/]+)\/aliases\//,
  UpdateAlias: /^PUT \/.+\/(?<name>[^/]+)\/aliases\//,
  ListObjectVersions: /^GET \/bucket\/?$/,
  GetObject: /^GET \/bucket\/(?<key>.+)/,
  PutObject: /^PUT \/[^/]+\/ledger\//,
});

/** Returns the request's operation, its input, and its protocol's response serializer. */
function parseRequest({ method, url = '', headers }: IncomingMessage, body: string) {
  const target = headers['x-amz-target'];
  if (typeof target === 'string')
    return { operation: target.replace(/.*\./, ''), input: JSON.parse(body), serialize: JSON.stringify };
  if (headers['content-type'] === 'application/x-www-form-urlencoded') {
    const input = Object.fromEntries(new URLSearchParams(body));
    const serialize = (result: unknown) =>
      toXml({ [`${input.Action}Response`]: { [`${input.Action}Result`]: result } });
    return { operation: String(input.Action), input, serialize };
  }
  const [path, query] = url.split('?');
  const requestLine = `${method} ${path}`;
  const [operation = requestLine, route] = ROUTES.find(([, pattern]) => pattern.test(requestLine)) ?? [];
  const input = { ...Object.fromEntries(new URLSearchParams(query)), ...route?.exec(requestLine)?.groups };
  return { operation, input, serialize: JSON.stringify };
}

export async function startAwsServer(handlers: AwsHandlers, homeDirectory: string): Promise<AwsServer> {
  const calls: AwsCall[] = [];
  const errors: Error[] = [];

  async function handleRequest(request: IncomingMessage): Promise<[status: number, body: string]> {
    const body = await text(request);
    const { operation, input, serialize } = parseRequest(request, body);
    const call = { operation, body, headers: request.headers, startedAt: performance.now(), endedAt: Infinity };
    calls.push(call);
    if (aws.delayMs) await sleep(aws.delayMs);
    const handler = handlers[operation];
    if (!handler) throw new Error(`No handler for operation "${operation}".`);
    const result = (await handler(input as never, call)) ?? {};
    call.endedAt = performance.now();
    if (result instanceof Response) return [result.status, await result.text()];
    if (typeof result === 'string') return [200, result];
    return [Object.hasOwn(result, '__type') ? 400 : 200, serialize(result)];
  }

  const server = createServer(async (request, response) => {
    const [status, body] = await handleRequest(request).catch((error: Error): [number, string] => {
      errors.push(error);
      return [400, JSON.stringify({ message: error.message })];
    });
    response.writeHead(status).end(body);
  });
  const aws: AwsServer = {
    // Other variables are omitted, because NODE_OPTIONS or extra certificates would add to the measured time.
    env: buildLoopbackEnv({ PATH: process.env.PATH, HOME: homeDirectory }, await listenOnLoopback(server)),
    delayMs: 0,
    takeCalls() {
      if (errors.length > 0) throw errors[0];
      return calls.splice(0);
    },
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  };
  return aws;
}
