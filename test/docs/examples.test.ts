// The manual's examples are run, parsed or compiled.

import { spawnSync } from 'node:child_process';
import { existsSync, globSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { parseDocumentText } from '../../lib/cli/document.ts';
import { policyFileSchema } from '../../lib/cli/gate/files.ts';
import { createProgram } from '../../lib/cli/program.ts';
import { RULES } from '../../lib/core/decision/rules.ts';
import { configSchema } from '../../lib/core/model/config.ts';
import { healingSchema } from '../../lib/core/model/policy.ts';
import { ledgerEventSchema } from '../../lib/core/model/record.ts';
import { scenarioSchema } from '../../lib/sim/scenario.ts';
import { TSC_PATH } from '../../scripts/tsc-path.ts';
import { runHealgate } from '../cli/healgate.ts';

const readText = (path) => readFileSync(path, 'utf8');
const PAGES = globSync(['*.md', 'docs/*.md']).sort();
const findCodeBlocks = (language) =>
  PAGES.flatMap((page) =>
    [...readText(page).matchAll(/^( *)```(\w+)\n([\s\S]*?)\n *```/gm)]
      .filter(([, , name]) => name === language)
      .map(([, indent, , code]) => [page, code.replace(new RegExp(`^${indent}`, 'gm'), '')]),
  );

it('compiles the TypeScript against the built package', () => {
  mkdirSync('.cache', { recursive: true });
  const directory = mkdtempSync('.cache/docs-');
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const declarations = `
    import { HealingGate, Protection } from 'healgate';
    import type * as cdk from 'aws-cdk-lib';
    declare const topic: cdk.aws_sns.Topic, chatTopic: typeof topic, pagerTopic: typeof topic, gate: HealingGate;
    declare const service: cdk.aws_ecs.FargateService, alias: cdk.aws_lambda.Alias, errors: cdk.aws_cloudwatch.Alarm;`;
  const files = findCodeBlocks('ts').map(([, code], index) => {
    const stackSource = `${declarations}\nfunction defineStack(this: cdk.Stack) {\n${code.replace(/^import .* from 'healgate';/, '')}\n}`;
    writeFileSync(join(directory, `${index}.ts`), code.includes("'healgate/core'") ? code : stackSource);
    return join(directory, `${index}.ts`);
  });
  const flags = '--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext'.split(' ');
  const tscResult = spawnSync(process.execPath, [TSC_PATH, ...flags, ...files], {
    encoding: 'utf8',
  });
  expect([files.length > 3, tscResult.stdout, tscResult.status]).toEqual([true, '', 0]);
});

it.each(findCodeBlocks('yaml'))('parses the YAML in %s', (page, code) => {
  const schema = { '# scenario.yaml': scenarioSchema, '# policy.yaml': policyFileSchema }[code.split('\n')[0]];
  expect(() => parseDocumentText(page, code, schema ?? configSchema)).not.toThrow();
});

it.each(findCodeBlocks('sh').flatMap(([, code]) => code.match(/(?<=^(npx )?healgate )[^#\n]+/gm) ?? []))(
  'parses healgate %s',
  (line) => {
    const program = createProgram();
    let isActionCalled = false;
    const stubActions = (command) => {
      for (const child of command.commands) stubActions(child);
      if (command.commands.length === 0) command.action(() => (isActionCalled = true));
    };
    stubActions(program);
    program.parse(line.match(/"[^"]*"|\S+/g), { from: 'user' });
    expect(isActionCalled).toBe(true);
  },
);

it.each(findCodeBlocks('console'))('prints the output shown in %s', (_, code) => {
  const [command, ...output] = code.split('\n');
  expect(runHealgate(command.split(' ').slice(2)).stdout).toBe(`${output.join('\n')}\n`);
});

it("prints the README's timeline in the simulator", () => {
  const [[, timeline]] = findCodeBlocks('text').filter(([page]) => page === 'README.md');
  expect(runHealgate(['simulate', 'examples/bad-deploy.yaml']).stdout).toContain(timeline);
});

it('lists every rule in order, and every policy key, record type and command', () => {
  const rules = [...readText('docs/policy.md').matchAll(/^\| `(\w+)` \| (deny|confirm) /gm)].map(([, ...rule]) => rule);
  expect(rules).toEqual(RULES.map(({ name, result }) => [name, result]));
  const findUndocumented = (page, names) => names.filter((name) => !readText(page).includes(`\`${name}`));
  expect([
    ...findUndocumented('docs/policy.md', Object.keys(healingSchema.shape)),
    ...findUndocumented(
      'docs/ledger.md',
      ledgerEventSchema.options.map(({ shape }) => shape.type.value),
    ),
    ...findUndocumented(
      'docs/commands.md',
      createProgram().commands.map((command) => command.name()),
    ),
  ]).toEqual([]);
});

it.each(PAGES)('%s has no broken link', (page) => {
  const listAnchors = (path) =>
    [...readText(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const brokenLinks = [...readText(page).matchAll(/\]\((?!http)([^)#]*)(?:#([^)]+))?\)/g)].filter(
    ([, file, anchor]) => {
      const path = file ? join(dirname(page), file) : page;
      return !existsSync(path) || (anchor && !listAnchors(path).includes(anchor));
    },
  );
  expect(brokenLinks.map(([link]) => link)).toEqual([]);
});
