import { mkdirSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';

/** Bundles `runSoak`, which is faster than a loader. Each of `edits` is `[file, searchText, replacement]`. */
export async function bundleSoak(name, edits = []) {
  mkdirSync('.cache', { recursive: true });
  const outfile = resolve(`.cache/soak-${name}.mjs`);
  const sources = new Map();
  for (const [file, searchText, replacement] of edits) {
    const source = sources.get(resolve(file)) ?? readFileSync(file, 'utf8');
    if (!source.includes(searchText)) throw new Error(`${file} does not contain: ${searchText}`);
    sources.set(resolve(file), source.replace(searchText, replacement));
  }
  const setup = ({ onLoad }) =>
    onLoad({ filter: /\.ts$/ }, ({ path }) =>
      sources.has(path) ? { contents: sources.get(path), loader: 'ts' } : undefined,
    );
  const options = { bundle: true, platform: 'node', format: 'esm', packages: 'external' };
  await build({ ...options, entryPoints: ['test/soak/scenarios.ts'], outfile, plugins: [{ name: 'edits', setup }] });
  return (await import(pathToFileURL(outfile).href)).runSoak;
}
