import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, globSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { publint } from 'publint';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { TSC_PATH } from '../../scripts/tsc-path.ts';
import { installTarball, linkPackages, manifest, packTarball, REPOSITORY_ROOT, runCommand } from './install.ts';

const tempDirectory = mkdtempSync(join(tmpdir(), 'healgate-package-'));
const project = join(tempDirectory, 'project');
const packageDirectory = join(project, 'node_modules/healgate');
const readText = (...path: string[]) => readFileSync(join(...path), 'utf8');
// An empty PATH proves that neither Docker nor esbuild is required.
const runNode = (...args: string[]) =>
  runCommand(process.execPath, args, { cwd: project, env: { ...process.env, PATH: '' } });

/** Matches the specifier of an import or export in the compiler's output. */
const SPECIFIER_PATTERN = /(?<=^(?:import|export) (?:.* from )?['"]|\bimport\(['"])[^'"]+/gm;

function listImports() {
  return globSync('dist/lib/**/*.{js,ts}', { cwd: packageDirectory })
    .map((file) => join(packageDirectory, file))
    .flatMap((file) => (readText(file).match(SPECIFIER_PATTERN) ?? []).map((specifier) => ({ file, specifier })));
}

let installStderr: string;
beforeAll(async () => {
  installStderr = (await installTarball(await packTarball(join(tempDirectory, 'source')), project)).stderr;
});
afterAll(() => rmSync(tempDirectory, { recursive: true }));

describe('installed alone', () => {
  it('installs without a warning', () => {
    expect(installStderr).toBe('');
  });

  it('does not install the CDK', () => {
    const packages = readdirSync(join(project, 'node_modules')).filter((name) => !name.startsWith('.'));
    expect(packages.sort()).toEqual(['healgate', ...Object.keys(manifest.dependencies)].sort());
  });

  it('passes publint', async () => {
    expect((await publint({ pkgDir: packageDirectory, pack: false })).messages).toEqual([]);
  });

  it.each([
    ['demo', [], /rollback/, 0],
    ['gate', ['gate/state.json', 'gate/proposals.jsonl'], /"allow".*"deny"/s, 1],
    ['simulate', ['bad-deploy.yaml'], /rollback/, 0],
  ])('runs %s without a warning', (command, examples, expected, status) => {
    const files = examples.map((file) => join(packageDirectory, 'examples', file));
    const output = spawnSync(join(project, 'node_modules/.bin/healgate'), [command, ...files], {
      cwd: project,
      encoding: 'utf8',
    });
    expect(output).toMatchObject({ status, stdout: expect.stringMatching(expected), stderr: '' });
  });

  it('loads the core', async () => {
    const output = await runNode(
      '--input-type=module',
      '-e',
      "console.log(typeof (await import('healgate/core')).decide)",
    );
    expect(output).toEqual({ stdout: 'function\n', stderr: '' });
  });

  it('exports the schema of healgate.yaml', () => {
    expect(createRequire(join(project, 'app.js'))('healgate/healgate.schema.json').properties).toHaveProperty(
      'services',
    );
  });

  it('depends on exactly what the library imports', () => {
    const imported = listImports()
      .flatMap(({ specifier }) => specifier.match(/^(?!\.|node:)(?:@[^/]+\/)?[^/]+/) ?? [])
      .filter((name) => !(name in manifest.peerDependencies));
    expect(new Set(imported)).toEqual(new Set(Object.keys(manifest.dependencies)));
  });

  // Under `skipLibCheck`, an unresolved import in a declaration file becomes `any` without an error.
  it('contains the declaration file of every relative import', () => {
    const relativeImports = listImports().filter(({ specifier }) => specifier.startsWith('.'));
    const unresolved = relativeImports.filter(
      ({ file, specifier }) => !existsSync(join(dirname(file), specifier.replace(/\.[jt]s$/, '.d.ts'))),
    );
    expect(relativeImports.some(({ file }) => file.endsWith('.d.ts'))).toBe(true);
    expect(unresolved).toEqual([]);
  });

  it('contains the changelog and every page of the manual', () => {
    expect(existsSync(join(packageDirectory, 'CHANGELOG.md'))).toBe(true);
    expect(readdirSync(join(packageDirectory, 'docs'))).toEqual(readdirSync(join(REPOSITORY_ROOT, 'docs')));
  });

  it.each(['commander/LICENSE', 'yaml/LICENSE', 'zod/LICENSE', '@aws-sdk/client-ecs/LICENSE'])(
    'contains the text of the bundled %s',
    (file) => {
      const licenses = readText(packageDirectory, 'dist/THIRD-PARTY-LICENSES.txt');
      expect(licenses).toContain(`\n${dirname(file)} `);
      expect(licenses).toContain(readText(REPOSITORY_ROOT, 'node_modules', file).trim());
    },
  );
});

describe('installed with the CDK', () => {
  beforeAll(() => linkPackages(project, ['aws-cdk-lib', 'constructs', '@types/node']));

  // `cdk init` creates a CommonJS project.
  it('type-checks and synthesizes a strict app, as an ES module and as CommonJS', async () => {
    const sources = ['app.mts', 'app.cts'];
    for (const source of sources) cpSync(join(REPOSITORY_ROOT, 'test/package/consumer/app.ts'), join(project, source));
    await runNode(TSC_PATH, ...'--strict --skipLibCheck --module nodenext --types node'.split(' '), ...sources);

    for (const app of ['app.mjs', 'app.cjs']) {
      const assembly = join(project, 'cdk.out');
      rmSync(assembly, { recursive: true, force: true });
      expect((await runNode(app)).stderr).toBe('');
      const code = Object.values<{ Properties?: { Code?: { S3Key?: string } } }>(
        JSON.parse(readText(assembly, 'Shop.template.json')).Resources,
      )
        .flatMap(({ Properties }) => Properties?.Code?.S3Key ?? [])
        .map((key) => readText(assembly, `asset.${key.replace('.zip', '')}`, 'index.mjs'));
      for (const name of ['gate', 'api', 'executor', 'triage']) {
        expect(
          code.includes(readText(packageDirectory, 'dist/functions', name, 'index.mjs')),
          `${name} in ${app}`,
        ).toBe(true);
      }
    }
  });
});
