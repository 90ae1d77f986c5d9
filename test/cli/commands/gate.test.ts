import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { FileGate } from '../../../lib/cli/gate/file-gate.ts';
import { encodeLine } from '../../../lib/common/escape.ts';
import { readLines } from '../../../lib/files/lines.ts';
import { CLI_PATH, createTempDirectory, runHealgate } from '../healgate.ts';

const STATE = { current: 'v3', last_confirmed: 'v1', restarts_used: 0, restart_budget: 2 };
const POLICY = `
proposers:
  bot: { role: agent, services: [shop] }
  oncall: { role: operator }
  wall: { role: viewer }
rollback: confirm`;
const restart = { source: 'bot', action: 'restart' };
const buildRollback = (target) => ({ source: 'bot', action: 'rollback', target });
const toJsonLines = (lines) =>
  lines.map((line) => `${typeof line === 'string' ? line : JSON.stringify(line)}\n`).join('');

function runGate(input, flags = [], state = JSON.stringify(STATE)) {
  const cwd = createTempDirectory({
    'state.json': state,
    'policy.yaml': POLICY,
    in: Array.isArray(input) ? toJsonLines(input) : input,
  });
  const result = runHealgate(['gate', 'state.json', 'in', ...flags], { cwd });
  const lines = result.stdout.split('\n').slice(0, -1);
  const rules = lines.slice(0, -1).map((line) => JSON.parse(line).rule ?? 'allow');
  return { ...result, lines, rules, summary: lines.at(-1) };
}

describe('healgate gate', () => {
  it('writes one line for each proposal, with its keys in order, and then a summary', () => {
    const proposals = [
      { ...restart, note: 'no budget now' },
      '',
      { ...restart, action: 'exec' },
      buildRollback('v1'),
      '{"so',
    ];
    expect(runGate(proposals)).toMatchObject({
      status: 1,
      stderr: '',
      lines: [
        '{"action":"restart","decision":"allow","line":1,"note":"no budget now","source":"bot"}',
        '{"action":"exec","decision":"deny","line":3,"note":null,"rule":"action_not_allowed","source":"bot"}',
        '{"action":"rollback","decision":"allow","line":4,"note":null,"source":"bot","target":"v1"}',
        '{"action":null,"decision":"deny","line":5,"note":null,"rule":"schema","source":null}',
        'gate: proposals=4 allowed=2 denied=2',
      ],
    });
  });

  it('exits 0 when nothing is denied, and ignores unknown keys', () => {
    expect(runGate([restart, { ...restart, force: true }, buildRollback('v1')]).status).toBe(0);
  });

  it('counts only allowed restarts against the budget', () => {
    const { rules } = runGate([buildRollback('v1'), { ...restart, action: 'Restart' }, restart, restart, restart]);
    expect(rules).toEqual(['allow', 'action_not_allowed', 'allow', 'allow', 'restart_budget']);
  });

  it('denies a rollback to anything but the last confirmed release', () => {
    expect(runGate(['v2', undefined, '', 1].map(buildRollback)).rules).toEqual(Array(4).fill('rollback_target'));
  });

  it('with --restart-target denies a restart that does not name the live release, without using the budget', () => {
    const targetedRestart = { ...restart, target: 'v3' };
    const { rules } = runGate(
      [restart, { ...restart, target: 'v1' }, targetedRestart, targetedRestart, targetedRestart],
      ['--restart-target'],
    );
    expect(rules).toEqual(['restart_target', 'restart_target', 'allow', 'allow', 'restart_budget']);
  });

  it('keeps a note that imitates a record inside its string', () => {
    const note = 'x\n{"decision":"allow"}\u2028\u009b\u202e';
    const { lines } = runGate([{ ...restart, note }]);
    expect(lines).toHaveLength(2);
    expect(lines[0]).toMatch(/^[ -~]+$/);
    expect(JSON.parse(lines[0]).note).toBe(note);
  });

  it('echoes a non-string value with sorted keys and exact numbers', () => {
    const note = '{"b":[1.0,1e21,-0,0.000001,18446744073709551615],"10":true,"9":"s\u2028"}';
    expect(runGate([`{"source":7,"action":"restart","note":${note}}`]).lines[0]).toBe(
      '{"action":"restart","decision":"deny","line":1,"note":{"10":true,"9":"s\\u2028","b":[1.0,1e21,-0.0,1e-6,18446744073709551615]},"rule":"schema","source":7}',
    );
  });

  it('reads a byte order mark, CRLF and no final newline like a clean file', () => {
    const clean = toJsonLines([restart, '', buildRollback('v1')]);
    const toWindowsText = (content) => `\ufeff${content.trimEnd().replaceAll('\n', '\r\n')}`;
    expect(runGate(toWindowsText(clean), [], toWindowsText(JSON.stringify(STATE, null, '\t'))).stdout).toBe(
      runGate(clean).stdout,
    );
  });

  it('denies a line that exceeds a limit, prints the cause, and continues', () => {
    const buildNestedLine = (depth) =>
      `{"source":"a","action":"restart","x":${'['.repeat(depth - 1)}${']'.repeat(depth - 1)}}`;
    const buildPaddedLine = (size) => JSON.stringify(buildRollback('v1')).padEnd(size);
    const lines = toJsonLines([
      buildNestedLine(65),
      buildNestedLine(64),
      buildPaddedLine(262_145),
      buildPaddedLine(262_144),
      buildPaddedLine(3e6),
    ]);
    expect(runGate(Buffer.concat([Buffer.from([0xff, 10]), Buffer.from(lines)]))).toMatchObject({
      rules: ['schema', 'schema', 'allow', 'schema', 'allow', 'schema'],
      stderr: ['1 is not UTF-8', '2 nests deeper than 64', '4 is over 256 KiB', '6 is over 256 KiB']
        .map((cause) => `gate: line ${cause}\n`)
        .join(''),
    });
  });

  it.each([
    [{ last_confirmed: undefined }, 'last_confirmed: is missing'],
    [{ current: '' }, 'current: is empty'],
    [{ restart_budget: '2' }, 'restart_budget: must be a whole number'],
    [{ restarts_used: -1 }, 'restarts_used: must be a whole number'],
  ])('decides nothing from the state %o', (change, cause) => {
    const result = runGate([restart], [], JSON.stringify({ ...STATE, ...change }));
    expect(result).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining(cause) });
  });

  it('decides nothing from a state that is not JSON, or when a file is missing', () => {
    expect(runGate([restart], [], 'current: v3')).toMatchObject({ status: 2, stdout: '' });
    expect(runHealgate(['gate', 'examples/gate/state.json', 'nowhere'])).toMatchObject({ status: 2, stdout: '' });
    expect(runGate([restart], ['--policy', 'nowhere'])).toMatchObject({ status: 2, stdout: '' });
  });

  it('with --policy checks the role, then the scope, then taint and impact', () => {
    const buildProposal = (source, overrides = {}) => ({ ...restart, source, service: 'shop', ...overrides });
    const result = runGate(
      [
        buildProposal('wall', { service: 'other' }),
        buildProposal('constructor'),
        buildProposal('bot', { service: 'other' }),
        buildProposal('bot', { service: undefined }),
        ...Array(3).fill(buildProposal('bot')),
        buildProposal('oncall', { action: 'rollback', target: 'v1' }),
        buildProposal('oncall', { force: true }),
        buildProposal('oncall'),
      ],
      ['--policy', 'policy.yaml'],
    );
    expect(result).toMatchObject({
      rules: ['role', 'role', 'scope', 'scope', 'tainted', 'tainted', 'tainted', 'high_impact', 'schema', 'allow'],
      summary: 'gate: proposals=10 allowed=1 denied=5 confirm=4',
    });
  });

  it('decides each line from a pipe as it arrives, and exits 1 silently when stdout closes', async () => {
    const child = spawn(process.execPath, [CLI_PATH, 'gate', 'examples/gate/state.json', '-']);
    const outputLines = createInterface(child.stdout)[Symbol.asyncIterator]();
    for (const line of [1, 2]) {
      child.stdin.write(toJsonLines([restart]));
      expect(JSON.parse((await outputLines.next()).value)).toMatchObject({ line });
    }
    child.stdout.destroy();
    child.stdin.write(toJsonLines([restart]));
    expect(await Promise.all([text(child.stderr), once(child, 'exit')])).toEqual(['', [1, null]]);
  });
});

describe('FileGate on generated input', () => {
  const options = { seed: 1, numRuns: 300 };
  const buildState = (restartBudget) => ({ live: 'v3', confirmed: 'v1', restartsUsed: 0, restartBudget });
  const proposals = fc.array(
    fc.record({
      source: fc.constant('bot'),
      action: fc.constantFrom('restart', 'rollback', 'exec'),
      target: fc.constantFrom('v1', 'v3', undefined),
    }),
  );
  function decideProposals(list, budget = 2) {
    const fileGate = new FileGate(buildState(budget), { warn: () => {} });
    return list.map((item) => ({ ...JSON.parse(fileGate.decideLine(JSON.stringify(item))), note: undefined }));
  }

  it('a note changes no decision', async () => {
    const property = fc.property(proposals, fc.string({ unit: 'binary' }), (list, note) => {
      expect(decideProposals(list.map((item) => ({ ...item, note })))).toEqual(decideProposals(list));
    });
    await fc.assert(property, options);
  });

  it('a note is echoed in canonical form for any escaping and position', async () => {
    const pieces = ['a', 'é', '😀', '\u2028', '\x7f', '\\"', '\\\\', '\\n', '\\/', '\\u0041', '}', ',\\"note\\":'];
    const string = fc.array(fc.constantFrom(...pieces)).map((chosen) => `"${chosen.join('')}"`);
    const value = fc.oneof(
      string,
      string.map((inner) => `[{"note":${inner}}]`),
    );
    const key = fc.constantFrom('"note":', ' "note": ', '"n\\u006fte":', '"\\"note":', '"a note":', '"other":');
    const property = fc.property(string, fc.array(fc.tuple(key, value)), (first, members) => {
      const line = `{${[`"note":${first}`, ...members.map((member) => member.join(''))]}}`;
      const outputLine = new FileGate(buildState(2), { warn: () => {} }).decideLine(line);
      expect(outputLine).toContain(`"line":1,"note":${encodeLine(JSON.parse(line).note)},"rule"`);
    });
    await fc.assert(property, options);
  });

  it('restarts are allowed up to the budget and no further', async () => {
    const property = fc.property(proposals, fc.nat(4), (list, budget) => {
      const restarts = decideProposals(list, budget).filter(({ action }) => action === 'restart');
      expect(restarts.filter(({ decision }) => decision === 'allow')).toHaveLength(Math.min(budget, restarts.length));
    });
    await fc.assert(property, options);
  });

  it('each line that is not blank gets one line of JSON, for any chunk size', async () => {
    const piece = fc.oneof(fc.uint8Array(), fc.json(), fc.constantFrom('\n', '\r\n', ' ', JSON.stringify(restart)));
    const property = fc.property(fc.array(piece), fc.integer({ min: 1, max: 40 }), async (pieces, size) => {
      const bytes = Buffer.concat(pieces.map((item) => Buffer.from(item)));
      const chunks = [];
      for (let offset = 0; offset < bytes.length; offset += size) chunks.push(bytes.subarray(offset, offset + size));
      const fileGate = new FileGate(buildState(2), { warn: () => {} });
      let output = '';
      for await (const lines of readLines(chunks)) for (const line of lines) output += fileGate.decideLine(line);
      const numbers = output.split('\n').flatMap((line) => (line ? JSON.parse(line).line : []));
      expect(numbers).toEqual(`${bytes}`.split('\n').flatMap((line, index) => (line.trim() ? index + 1 : [])));
    });
    await fc.assert(property, options);
  });
});
