import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { serve } from '@hono/node-server';
import { type Backend, createApp } from './app.ts';

export interface RunningServer {
  /** Includes the access token. */
  readonly url: string;
  close(): void;
}

/** A `port` of 0 selects any free port. */
export async function startServer(backend: Backend, port: number): Promise<RunningServer> {
  const token = randomBytes(24).toString('base64url');
  const { fetch } = createApp(backend, token);
  // The gate's client uses the global fetch, whose classes the adapter would otherwise replace.
  const server = serve({ fetch, hostname: '127.0.0.1', port, overrideGlobalObjects: false }) as Server;
  await once(server, 'listening').catch((error: Error) => {
    throw new Error(`cannot listen on port ${port}: choose another with --port (${error.message})`);
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/${token}/`,
    close: () => server.close().closeAllConnections(),
  };
}
