// Collects the license texts of the bundled packages, which must be distributed with each copy.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Metafile } from 'esbuild';

const HEADING = 'The bundles in cli/ and functions/ contain code from these packages.';

/** Returns the license notices of every package that is an input in `metafiles`. */
export function formatThirdPartyLicenses(metafiles: readonly Metafile[]): string {
  const directories = metafiles
    .flatMap(({ inputs }) => Object.keys(inputs))
    .flatMap((file) => file.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []);
  const titlesByText = new Map<string, Set<string>>();
  for (const directory of [...new Set(directories)].sort()) {
    const { name, version, license } = JSON.parse(readFileSync(join(directory, 'package.json'), 'utf8'));
    titlesByText.getOrInsert(readLicenseText(directory, license), new Set()).add(`${name} ${version} (${license})`);
  }
  const sections = [...titlesByText].map(([text, titles]) => `${[...titles].join('\n')}\n\n${text}`);
  return `${[HEADING, ...sections].join(`\n\n${'='.repeat(80)}\n`)}\n`;
}

function readLicenseText(directory: string, license: string): string {
  const files = readdirSync(directory).filter((file) => /^(licen[cs]e|copying|notice)/i.test(file));
  if (files.length > 0) return files.map((file) => readFileSync(join(directory, file), 'utf8').trim()).join('\n\n');
  // Unlike MIT, the Apache-2.0 text names no copyright holder, so one copy covers every package.
  if (license === 'Apache-2.0') return "The Apache License, Version 2.0, whose text is in healgate's own LICENSE.";
  if (license === 'MIT-0') return 'MIT No Attribution, which requires no notice.';
  throw new Error(`Bundled package ${directory} has no license file (its declared license is ${license}).`);
}
