import { globSync, readdirSync, readFileSync } from 'node:fs';
import { build } from 'esbuild';
import { expect, it } from 'vitest';
import { TARGET_KINDS } from '../../lib/targets/definitions.ts';

const KIND = `(?:${TARGET_KINDS.join('|')})`;
const BRANCH_PATTERNS = [
  `[\\w)\\]]\\??\\.${KIND}\\b(?!['/-])`,
  `\\['${KIND}'\\]`,
  `[=!]==? '${KIND}'|'${KIND}' (?:[=!]==?|in\\b)|case '${KIND}'`,
  `(?:includes|has|hasOwn)\\([^)]*'${KIND}'`,
  `[{,]\\s*${KIND}\\s*[,}]`,
  `\\{[^{}]*\\b${KIND}: \\w+[^{}]*\\} =`,
  'ontroller [=!]==',
].map((source) => new RegExp(source, 'g'));

function findKindBranches(source: string): string[] {
  const code = source.replace(/^\s*(?:\/\/|\/?\*).*$/gm, '');
  return BRANCH_PATTERNS.flatMap((pattern) => code.match(pattern) ?? []);
}

async function listBundleInputs(entryPoints: string[]): Promise<string[]> {
  const options = { bundle: true, write: false, metafile: true, outdir: 'unused', packages: 'external' } as const;
  const { inputs } = (await build({ ...options, entryPoints, platform: 'node', format: 'esm' })).metafile;
  return Object.values(inputs).flatMap(({ imports }) => imports.map(({ path }) => path));
}

it.each([
  'if (policy.ecs) run();',
  'policy?.lambda ? 1 : 2',
  "policy['ecs']",
  "kind === 'ecs'",
  "'lambda' !== kind",
  "'ecs' in target",
  "case 'lambda':",
  'const { ecs, alarms } = policy;',
  'const { lambda: alias } = policy;',
  "controller === 'EXTERNAL'",
])('findKindBranches detects %s', (source) => {
  expect(findKindBranches(source)).not.toEqual([]);
});

it('has no branch on a kind outside lib/targets', () => {
  const files = globSync('{lib,functions}/**/*.ts').filter((file) => !file.startsWith('lib/targets/'));
  expect(files.length).toBeGreaterThan(100);
  expect(
    files.flatMap((file) => findKindBranches(readFileSync(file, 'utf8')).map((match) => `${file}: ${match}`)),
  ).toEqual([]);
});

it('has one directory, with the five modules, for each kind', () => {
  const directories = readdirSync('lib/targets', { withFileTypes: true }).filter((entry) => entry.isDirectory());
  expect(directories.map(({ name }) => name)).toEqual(TARGET_KINDS.toSorted());
  const expected = ['adapter.ts', 'construct.ts', 'definition.ts', 'discovery.ts', 'simulator.ts'];
  for (const kind of TARGET_KINDS) expect(readdirSync(`lib/targets/${kind}`)).toEqual(expect.arrayContaining(expected));
});

it('loads no CDK, discovery or simulator module in a Lambda function', async () => {
  const inputs = await listBundleInputs(globSync('functions/*.ts'));
  expect(inputs).toContain('lib/targets/adapters.ts');
  expect(inputs.filter((path) => /^(aws-cdk|constructs)|targets\/.*(construct|discover|simulator)/.test(path))).toEqual(
    [],
  );
});

it('loads no SDK or CDK in healgate/core or the definitions', async () => {
  const inputs = await listBundleInputs(['lib/core-exports.ts', 'lib/targets/definitions.ts']);
  expect(inputs).toContain('zod');
  expect(inputs.filter((path) => /^(@aws|aws-cdk|constructs)/.test(path))).toEqual([]);
});
