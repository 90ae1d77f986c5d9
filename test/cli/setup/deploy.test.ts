import { spawnSync } from 'node:child_process';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { createTempDirectory, runHealgate } from '../healgate.ts';

const PAY_CONFIG = 'services:\n  pay:\n    ecs: { cluster: shop, service: pay }\n';

// Any call to AWS would fail here, with another message.
it.each([
  ['a misspelled key', `${PAY_CONFIG}    restartBuget: 1\n`, /:4: .*nearest valid one is `restartBudget`/],
  ['a misspelled key of the gate', `${PAY_CONFIG}ephemerl: true\n`, /:4: .*nearest valid one is `ephemeral`/],
  [
    'a bare number for a duration',
    `${PAY_CONFIG}    soak: 10\n`,
    /:4: services.pay.soak: must be a duration with its unit/,
  ],
  ['a duplicate name', `${PAY_CONFIG}  pay: {}\n`, /:4: pay is a duplicate key: rename or remove one/],
  [
    'a duplicate target',
    `${PAY_CONFIG}  again: { ecs: { cluster: shop, service: pay } }\n`,
    /:4: .*same target as pay/,
  ],
  ['a bad topic ARN', `${PAY_CONFIG}notify: arn:aws:sns:on-call\n`, /:4: notify: must be the ARN .* such as/],
  ['a FIFO topic', `${PAY_CONFIG}page: arn:aws:sns:us-east-1:111122223333:a.fifo\n`, /:4: page: .*not FIFO/],
  [
    'a bad role ARN',
    `${PAY_CONFIG}proposers:\n  me: { role: viewer, principal: me }\n`,
    /:5: .*must be the ARN .* such as/,
  ],
  ['two formats for one topic', `${PAY_CONFIG}noticeFormat: { notify: chat }\n`, /:4: noticeFormat: .*set `page`/],
  ['an unknown format', `${PAY_CONFIG}noticeFormat: slack\n`, /:4: noticeFormat: must be text or chat/],
  ['a model with no logs', `${PAY_CONFIG}    advisor: { model: some.model }\n`, /:4: .*add `logGroups`/],
])('deploy reports the file, line and fix for %s', (_case, text, message) => {
  const { status, stderr } = runHealgate(['deploy', '--yes'], { cwd: createTempDirectory({ 'healgate.yaml': text }) });
  expect(stderr).toMatch(/^healgate: healgate.yaml:\d+: [^\n]+\n$/);
  expect(stderr).toMatch(message);
  expect(status).toBe(2);
});

it('deploy exits 2 without a terminal or --yes', () => {
  const { status, stderr } = runHealgate(['deploy'], { cwd: createTempDirectory({ 'healgate.yaml': PAY_CONFIG }) });
  expect(stderr).toContain('pass --yes');
  expect(status).toBe(2);
});

it('deploy prints the install command when the CDK is missing', () => {
  const cwd = createTempDirectory({ 'healgate.yaml': PAY_CONFIG, 'package.json': '{"type":"module"}' });
  cpSync('dist/cli', join(cwd, 'cli'), { recursive: true });
  const env = { ...process.env, NODE_PATH: '' };
  const { status, stderr } = spawnSync(process.execPath, ['cli/healgate.js', 'deploy', '--yes'], { cwd, env });
  expect(String(stderr)).toContain('npm install --save-dev aws-cdk aws-cdk-lib constructs');
  expect(status).toBe(2);
});

it('the config JSON Schema describes every key, and requires no top-level key', () => {
  const keys = new Map();
  const schema = JSON.parse(readFileSync('dist/healgate.schema.json', 'utf8'), (key, value) => {
    if (key === 'properties') for (const name in value) keys.set(value[name], name);
    return value;
  });
  expect([...keys.values()]).toEqual(expect.arrayContaining(['notify', 'soak', 'cluster', 'contains', 'principal']));
  expect([...keys].filter(([{ description }]) => !description).map(([, name]) => name)).toEqual([]);
  expect(schema.additionalProperties).toBe(false);
  expect(schema.required).toBeUndefined();
});
