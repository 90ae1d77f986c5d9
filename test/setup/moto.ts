import { execFileSync, spawn } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { buildLoopbackEnv } from './loopback.ts';

const MOTO_VERSION = '5.2.7';
const VENV_DIRECTORY = fileURLToPath(new URL(`../../.cache/moto-${MOTO_VERSION}`, import.meta.url));
const PYTHON_PATH = join(VENV_DIRECTORY, 'bin', 'python');
/** Written last, so that an interrupted install is repeated. */
const INSTALL_MARKER_PATH = join(VENV_DIRECTORY, 'installed');
const INSTALL_TIMEOUT_MS = 600_000;

function installMoto(): void {
  console.error(`Installing moto ${MOTO_VERSION} into ${VENV_DIRECTORY} (once).`);
  const options = { stdio: 'pipe', timeout: INSTALL_TIMEOUT_MS } as const;
  try {
    execFileSync('python3', ['-m', 'venv', '--clear', VENV_DIRECTORY], options);
    execFileSync(PYTHON_PATH, ['-m', 'pip', 'install', `moto[server]==${MOTO_VERSION}`], options);
  } catch (cause) {
    const reason = (cause as Error).message.trim().split('\n').at(-1);
    throw new Error(`Cannot install moto ${MOTO_VERSION} with python3 -m venv and pip: ${reason}`, { cause });
  }
  writeFileSync(INSTALL_MARKER_PATH, '');
}

export async function startMoto(rejectingEndpoint: string) {
  if (!existsSync(INSTALL_MARKER_PATH)) installMoto();
  const server = spawn(PYTHON_PATH, [fileURLToPath(new URL('moto-server.py', import.meta.url))], {
    env: { ...buildLoopbackEnv(process.env, rejectingEndpoint), MOTO_IAM_LOAD_MANAGED_POLICIES: 'true' },
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const endpoint = await new Promise<string>((resolve, reject) => {
    createInterface(server.stdout).once('line', resolve);
    server.once('error', reject);
    server.once('exit', () => reject(new Error(`moto did not start. Delete ${VENV_DIRECTORY} to reinstall it.`)));
  });
  return { endpoint, stop: () => void server.kill() };
}
