import { createServer, type IncomingMessage, request } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { listenOnLoopback } from '../../setup/loopback.ts';

export interface Call {
  /** The access key: a function's name, `test`, or the ARN of the role that the key was issued for. */
  readonly caller: string;
  /** Such as `dynamodb:GetItem`. A REST call that REST_OPERATIONS lacks has its method and path instead. */
  readonly action: string;
  readonly path: string;
  readonly headers: IncomingMessage['headers'];
  // biome-ignore lint/suspicious/noExplicitAny: the wire form of any AWS request
  readonly input: any;
  /** Set once it has been answered. */
  status?: number;
}

export interface Reply {
  readonly status: number;
  readonly headers: IncomingMessage['headers'];
  readonly body: Buffer;
}

/** Replies to a call, or forwards it to the emulator with `next`. */
export type Middleware = (call: Call, next: () => Promise<Reply>) => Reply | Promise<Reply>;

export const createJsonReply = (body: unknown, status = 200): Reply => ({
  status,
  headers: { 'content-type': 'application/x-amz-json-1.0' },
  body: Buffer.from(JSON.stringify(body)),
});

export const createErrorReply = (name: string, status: number): Reply =>
  createJsonReply({ __type: name, message: name }, status);

const REST_OPERATIONS: [RegExp, string][] = [
  [/^POST .*\/invocations$/, 'Invoke'],
  [/^GET .*\/aliases\/[^/]+$/, 'GetAlias'],
  [/^PUT .*\/aliases\/[^/]+$/, 'UpdateAlias'],
  [/^GET .*\/configuration$/, 'GetFunctionConfiguration'],
  [/^GET \/2015-03-31\/functions\/[^/]+$/, 'GetFunction'],
  [/^POST .*\/converse$/, 'Converse'],
];

function readCall({ headers, method, url = '' }: IncomingMessage, body: string, roles: Map<string, string>): Call {
  const [, key, service] = /Credential=([^/]+)\/[^/]+\/[^/]+\/([^/]+)/.exec(headers.authorization ?? '') ?? [];
  const { pathname, searchParams } = new URL(url, 'http://localhost');
  const target = headers['x-amz-target']?.toString().split('.').at(-1);
  const form = headers['content-type']?.includes('urlencoded') && Object.fromEntries(new URLSearchParams(body));
  const route = `${method} ${pathname}`;
  const operation =
    target ??
    (form ? form.Action : searchParams.get('x-id')) ??
    REST_OPERATIONS.find(([pattern]) => pattern.test(route))?.[1] ??
    route;
  return {
    caller: roles.get(key) ?? key,
    action: `${service === 'monitoring' ? 'cloudwatch' : service}:${operation}`,
    path: decodeURIComponent(pathname),
    headers,
    input: target || operation === 'UpdateAlias' ? JSON.parse(body) : form || body,
  };
}

/** Starts a proxy that routes every client to `account` on the emulator. */
export async function startProxy(emulator: string, account: string) {
  const calls: Call[] = [];
  const middlewares: Middleware[] = [];
  const roles = new Map<string, string>();

  function forwardRequest({ method, url, headers }: IncomingMessage, body: Buffer): Promise<Reply> {
    const { expect: _, ...forwardedHeaders } = headers;
    // moto takes the account from its own header; LocalStack from an access key of 12 digits.
    forwardedHeaders['x-moto-account-id'] = account;
    forwardedHeaders.authorization = headers.authorization?.replace(/Credential=[^/]+/, `Credential=${account}`) ?? '';
    return new Promise((resolve, reject) => {
      request(emulator, { method, path: url, headers: forwardedHeaders, agent: false }, (reply) =>
        buffer(reply).then(
          (body) => resolve({ status: reply.statusCode ?? 502, headers: reply.headers, body }),
          reject,
        ),
      )
        .on('error', reject)
        .end(body);
    });
  }

  async function handleRequest(incoming: IncomingMessage): Promise<Reply> {
    const body = await buffer(incoming);
    const call = readCall(incoming, body.toString(), roles);
    calls.push(call);
    const dispatch = async ([middleware, ...rest]: Middleware[]): Promise<Reply> =>
      middleware ? middleware(call, () => dispatch(rest)) : forwardRequest(incoming, body);
    const reply = await dispatch(middlewares);
    call.status = reply.status;
    const issued = call.action === 'sts:AssumeRole' && /<AccessKeyId>(.+?)</.exec(reply.body.toString())?.[1];
    if (issued) roles.set(issued, call.input.RoleArn);
    return reply;
  }

  const server = createServer({ keepAliveTimeout: 0 }, async (incoming, outgoing) => {
    const { status, headers, body } = await handleRequest(incoming).catch((error) =>
      createErrorReply(`Proxy ${error}`, 502),
    );
    const { connection: _, ...forwardedHeaders } = headers;
    outgoing.writeHead(status, forwardedHeaders).end(body);
  });

  return {
    endpoint: await listenOnLoopback(server),
    calls,
    /** The newest middleware runs first. Returns a function that removes it. */
    addMiddleware(middleware: Middleware) {
      middlewares.unshift(middleware);
      return () => void middlewares.splice(middlewares.indexOf(middleware), 1);
    },
    stop() {
      server.close().closeAllConnections();
    },
  };
}
