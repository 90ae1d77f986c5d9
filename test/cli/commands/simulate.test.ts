import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { createTempDirectory, runHealgate } from '../healgate.ts';

const BAD_DEPLOY = readFileSync('examples/bad-deploy.yaml', 'utf8');
const runSimulate = (text, ...args) =>
  runHealgate(['simulate', 's.yaml', ...args], { cwd: createTempDirectory({ 's.yaml': text }) });

describe('healgate simulate', () => {
  it('prints one JSON object', () => {
    const { status, stdout } = runSimulate(BAD_DEPLOY, '--json');
    expect(status).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject({
      actions: [{ at: 900, service: 'checkout', action: 'rollback', target: 'v1' }],
      decisions: [
        {
          at: 900,
          service: 'checkout',
          proposer: 'triage',
          action: 'rollback',
          target: 'v1',
          decision: 'allow',
          rule: null,
          reasons: [],
        },
      ],
      notices: [
        {
          at: 900,
          service: 'checkout',
          services: ['checkout'],
          kind: 'acted',
          page: false,
          key: expect.stringContaining('checkout'),
          subject: expect.stringContaining('checkout'),
          lines: expect.arrayContaining([expect.stringContaining('v1')]),
          next: expect.arrayContaining(['healgate status checkout']),
          text: expect.stringContaining('v1'),
        },
        { kind: 'healed' },
      ],
      outages: [{ service: 'checkout', from: 720, to: 1020 }],
      services: { checkout: { release: 'v1', confirmed: 'v1', healthy: true, unhealthySeconds: 300 } },
    });
  });

  it('lists outages that no alarm detects, with `to` null for one that has not ended', () => {
    const events = [
      { at: '5m', service: 'api', fault: 'dependency', for: '3m' },
      { at: '6m', service: 'api', fault: 'dependency', for: '4m' },
      { at: '20m', service: 'api', fault: 'hang' },
    ];
    const { status, stdout } = runSimulate(
      JSON.stringify({ duration: '2h', services: { api: { alarm: false } }, events }),
      '--json',
    );
    expect(status).toBe(0);
    expect(JSON.parse(stdout).outages).toEqual([
      { service: 'api', from: 300, to: 600 },
      { service: 'api', from: 1200, to: null },
    ]);
  });

  it('gives the same output for the same seed, and different output for a different seed', () => {
    const chaotic = `${BAD_DEPLOY}chaos: { duplicate: 0.3, drop: 0.3, crash: 0.05 }\n`;
    const [first, same, other] = ['7', '7', '8'].map((seed) => runSimulate(chaotic, '--seed', seed).stdout);
    expect(same).toBe(first);
    expect(other).not.toBe(first);
  });

  it('writes a ledger whose head is the hash of its last line, and never overwrites one', () => {
    const ledger = join(createTempDirectory(), 'ledger');
    expect(runSimulate(BAD_DEPLOY, '--ledger', ledger).status).toBe(0);
    const lines = readFileSync(join(ledger, 'checkout.jsonl'), 'utf8').trimEnd().split('\n');
    const hash = createHash('sha256').update(lines.at(-1)).digest('hex');
    expect(JSON.parse(readFileSync(join(ledger, 'heads.json'), 'utf8')).checkout).toEqual({ seq: lines.length, hash });
    expect(runSimulate(BAD_DEPLOY, '--ledger', ledger)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('already holds'),
    });
  });

  it('reads a file with a BOM, CRLF and other letter case like a clean one', () => {
    const saved = `\ufeff${BAD_DEPLOY.replace('ecs', 'ECS').replace('duration', 'Duration').replaceAll('\n', '\r\n\r\n')}`;
    expect(runSimulate(saved, '--json').stdout).toBe(runSimulate(BAD_DEPLOY, '--json').stdout);
  });

  it('escapes control characters in a log line', () => {
    const { stdout } = runSimulate(`${BAD_DEPLOY}  - { at: 11m, service: checkout, log: "\\e[2J\\nforged" }\n`);
    expect(stdout).toContain('log: \\u001b[2J\\u000aforged');
  });

  it.each([
    [
      BAD_DEPLOY.replace('release:', 'relaese:'),
      's.yaml:4: services.checkout.relaese: unknown key; the nearest valid one is `release`',
    ],
    [BAD_DEPLOY.replace('45m', '45'), 's.yaml:2: duration: must be a duration with its unit'],
    [
      BAD_DEPLOY.replace('service: checkout', 'service: pay'),
      's.yaml:6: events[0].service: pay is not among the services',
    ],
    [BAD_DEPLOY.replace('events:', '  checkout: {}\nevents:'), 's.yaml:5: checkout is a duplicate key'],
    [
      BAD_DEPLOY.replace('v1', 'v1, policy: { advisor: { unattended: [Restart] } }'),
      'must be one of restart, rollback',
    ],
    [BAD_DEPLOY.replace('deploy: v2', 'deploy: 1.10'), 'put a number in quotes'],
    [Buffer.from(`\ufeff${BAD_DEPLOY}`, 'utf16le'), 's.yaml is not UTF-8 text'],
    ['', 's.yaml is empty'],
  ])('rejects an invalid scenario, and names the cause (%#)', (text, message) => {
    expect(runSimulate(text)).toEqual({ status: 2, stdout: '', stderr: expect.stringContaining(message) });
  });
});
