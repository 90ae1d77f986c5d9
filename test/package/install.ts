import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

export const REPOSITORY_ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const manifest = JSON.parse(readFileSync(join(REPOSITORY_ROOT, 'package.json'), 'utf8'));
export const runCommand = promisify(execFile);

const runNpm = (cwd: string, ...args: string[]) => runCommand('npm', [...args, '--offline'], { cwd });

/** Packs a copy of the built package. `prepack` is skipped, because other tests are reading dist/. */
export async function packTarball(directory: string) {
  for (const path of [...manifest.files, 'README.md', 'LICENSE', 'package.json']) {
    cpSync(join(REPOSITORY_ROOT, path), join(directory, path), { recursive: true });
  }
  const { stdout } = await runNpm(directory, 'pack', '--ignore-scripts', '--silent');
  return join(directory, stdout.trim());
}

/** Installs into a new project. The declared dependencies come from the checkout, so no registry is needed. */
export async function installTarball(tarball: string, project: string) {
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{}');
  const dependencies = Object.keys(manifest.dependencies).map((name) => join(REPOSITORY_ROOT, 'node_modules', name));
  return runNpm(project, 'install', '--no-audit', tarball, ...dependencies);
}

export function linkPackages(project: string, names: readonly string[]) {
  for (const name of names) {
    const path = join(project, 'node_modules', name);
    mkdirSync(dirname(path), { recursive: true });
    symlinkSync(join(REPOSITORY_ROOT, 'node_modules', name), path);
  }
}
