// Starts the two long-running commands. Each function registers its shutdown on `resources`, and returns a client.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { buildCliCommand } from './cli-command.ts';

export async function startConsole(env: NodeJS.ProcessEnv, resources: AsyncDisposableStack) {
  const [command, ...args] = buildCliCommand('console');
  const child = resources.use(spawn(command, args, { env, stdio: ['ignore', 'pipe', 'ignore'] }));
  await once(child.stdout, 'readable');
  const [url] = /http:\S+/.exec(child.stdout.read()) ?? [];
  if (!url) throw new Error('healgate console printed no URL.');
  return async (path: string, method = 'GET'): Promise<string> => {
    const response = await fetch(url + path, { method, headers: { origin: new URL(url).origin }, redirect: 'manual' });
    const body = await response.text();
    if (response.status >= 400) throw new Error(`${method} ${path} returned status ${response.status}: ${body}`);
    return body;
  };
}

export async function startMcpServer(env: NodeJS.ProcessEnv, resources: AsyncDisposableStack) {
  const client = new Client({ name: 'bench', version: '1' });
  resources.defer(() => client.close());
  const [command, ...args] = buildCliCommand('mcp');
  await client.connect(
    new StdioClientTransport({ command, args, env: env as Record<string, string>, stderr: 'ignore' }),
  );
  return async (name: string, input: Record<string, string> = {}): Promise<void> => {
    const { isError, content } = await client.callTool({ name, arguments: input });
    if (isError) throw new Error(`MCP tool ${name} failed: ${JSON.stringify(content)}`);
  };
}
