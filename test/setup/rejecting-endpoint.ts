import { createServer } from 'node:http';
import type { TestProject } from 'vitest/node';
import { listenOnLoopback, parseLoopbackOrigin } from './loopback.ts';

declare module 'vitest' {
  interface ProvidedContext {
    rejectingEndpoint: string;
  }
}

/** Starts the server that rejects every AWS call from a test that uses no emulator. */
export default async function startRejectingEndpoint(project: TestProject) {
  if (process.env.AWS_ENDPOINT_URL) parseLoopbackOrigin(process.env.AWS_ENDPOINT_URL);
  const server = createServer((_request, response) => {
    response.writeHead(400, { 'x-amzn-errortype': 'NoEmulator', connection: 'close' });
    response.end(JSON.stringify({ message: 'This test called AWS. Tests that need it belong in test/emulator.' }));
  });
  project.provide('rejectingEndpoint', await listenOnLoopback(server));
  return () => void server.close();
}
