// Builds dist/: the healgate command, one bundle per Lambda function, the importable library and the config's schema.
// npm runs it as `postprepare` in a clone, and as `prepack`. A `prepare` script would make npm warn when the tarball is
// installed.
import { execFileSync } from 'node:child_process';
import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { type BuildOptions, build } from 'esbuild';
import { buildConfigJsonSchema } from '../lib/core/model/config-json-schema.ts';
import { formatThirdPartyLicenses } from './licenses.ts';
import { TSC_PATH } from './tsc-path.ts';

const sharedOptions = {
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node26',
  minify: true,
  metafile: true,
  // The AWS SDK's ES modules can be tree-shaken; its CommonJS build can't.
  mainFields: ['module', 'main'],
  // Bundled CommonJS packages call require() for Node's own modules.
  banner: { js: "import{createRequire as __require}from'node:module';const require=__require(import.meta.url);" },
  logLevel: 'warning',
} satisfies BuildOptions;

rmSync('dist', { recursive: true, force: true });
const bundles = await Promise.all([
  // Split, so that a command loads only its own code.
  build({ ...sharedOptions, entryPoints: ['lib/cli/healgate.ts'], outdir: 'dist/cli', splitting: true }),
  build({
    ...sharedOptions,
    entryPoints: readdirSync('functions').map((file) => `functions/${file}`),
    outdir: 'dist/functions',
    entryNames: '[name]/index',
    outExtension: { '.js': '.mjs' },
    keepNames: true,
  }),
]);
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', formatThirdPartyLicenses(bundles.map(({ metafile }) => metafile)));
execFileSync(process.execPath, [TSC_PATH, '--project', 'tsconfig.build.json'], { stdio: 'inherit' });
writeFileSync('dist/healgate.schema.json', `${JSON.stringify(buildConfigJsonSchema(), null, 2)}\n`);
