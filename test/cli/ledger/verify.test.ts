import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { openExportedLedger, writeExport } from '../../../lib/audit/export-directory.ts';
import { verifyCopy, verifyLedger } from '../../../lib/audit/ledger.ts';
import { computeSha256 } from '../../../lib/common/hash.ts';
import { appendRecord, EMPTY_HEAD } from '../../../lib/core/ledger/chain.ts';
import { createTempDirectory, runHealgate } from '../healgate.ts';

function buildChain(name, length, forgedSeq = 0) {
  let head = EMPTY_HEAD;
  return Array.from({ length }, (_, index) => {
    const release = index + 1 === forgedSeq ? 'forged' : `café-${index + 1}`;
    const next = appendRecord(head, name, index, undefined, { type: 'confirmed', release });
    head = next;
    return next.line;
  });
}
const joinLines = (lines) => lines.map((line) => `${line}\n`).join('');
function buildExportFiles(chains: Record<string, string[]>) {
  const entries = Object.entries(chains);
  const heads = entries.map(([name, lines]) => [name, { seq: lines.length, hash: computeSha256(lines.at(-1)) }]);
  return {
    ...Object.fromEntries(entries.map(([name, lines]) => [`${name}.jsonl`, joinLines(lines)])),
    'heads.json': JSON.stringify(Object.fromEntries(heads)),
  };
}

const PAY_LINES = buildChain('pay', 6);
const FILES = buildExportFiles({ _fleet: buildChain('_fleet', 2), pay: PAY_LINES });
const findErrors = async (path) => (await verifyLedger(await openExportedLedger(path))).faults;
const editRecord = (seq, from, to) => joinLines(PAY_LINES.with(seq - 1, PAY_LINES[seq - 1].replace(from, to)));

describe('ledger verify on an export', () => {
  it('exits 0 on an unmodified export, and reports it only as consistent', () => {
    const path = createTempDirectory(FILES);
    const expected = { status: 0, stdout: expect.stringMatching(/^Consistent: 8 records in 2 chains/), stderr: '' };
    expect(runHealgate(['ledger', 'verify', path])).toEqual(expected);
    const { stdout } = runHealgate(['ledger', 'verify', path, '--json', '--service', 'pay']);
    expect(JSON.parse(stdout)).toEqual({
      ok: true,
      chains: 1,
      records: 6,
      pending: 0,
      faults: [],
      proved: 'consistent',
    });
  });

  it('exits 1 and names the record that was edited', () => {
    const path = createTempDirectory({ ...FILES, 'pay.jsonl': editRecord(3, 'café', 'tea') });
    expect(runHealgate(['ledger', 'verify', path])).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/^pay\.3: was/),
    });
  });

  it('loads the AWS SDK only with --against-s3', () => {
    function loadsSdk(...flags) {
      const coverage = createTempDirectory();
      runHealgate(['ledger', 'verify', createTempDirectory(FILES), ...flags], {
        env: { ...process.env, NODE_V8_COVERAGE: coverage },
      });
      const { result } = JSON.parse(readFileSync(join(coverage, readdirSync(coverage)[0]), 'utf8'));
      return result.some(({ url }) => url.startsWith('file:') && readFileSync(new URL(url)).includes('aws4_request'));
    }
    expect([loadsSdk(), loadsSdk('--against-s3')]).toEqual([false, true]);
  });

  it('exits 2 when there is nothing to verify', () => {
    const empty = [
      [join(createTempDirectory(), 'none')],
      [createTempDirectory()],
      [createTempDirectory({ 'heads.json': '{}' })],
    ];
    for (const args of [...empty, [createTempDirectory(FILES), '--service', 'shop']])
      expect(runHealgate(['ledger', 'verify', ...args])).toMatchObject({ status: 2, stdout: '' });
  });

  it('finds any edit, removal, swap, insertion or truncation, of bytes or of lines', async () => {
    const bytes = Buffer.from(FILES['pay.jsonl']);
    const [byteOffset, line] = [fc.nat(bytes.length - 1), fc.nat(PAY_LINES.length - 1)];
    const spliced = fc
      .tuple(byteOffset, fc.nat(3), fc.uint8Array({ maxLength: 3 }))
      .map(([index, deleteCount, inserted]) =>
        Buffer.concat([bytes.subarray(0, index), inserted, bytes.subarray(index + deleteCount)]),
      );
    const lines = fc.oneof(
      line.map((index) => PAY_LINES.toSpliced(index, 1)),
      line.map((index) => PAY_LINES.slice(0, index)),
      fc.tuple(line, line).map(([a, b]) => PAY_LINES.with(a, PAY_LINES[b]).with(b, PAY_LINES[a])),
      fc
        .tuple(fc.nat(PAY_LINES.length), fc.oneof(fc.string(), fc.constantFrom(...buildChain('pay', 7))))
        .map(([index, added]) => PAY_LINES.toSpliced(index, 0, added)),
    );
    const changes = fc.oneof(
      spliced,
      byteOffset.map((index) => bytes.subarray(0, index)),
      lines.map((editedLines) => Buffer.from(joinLines(editedLines))),
    );
    const path = createTempDirectory(FILES);
    const property = fc.property(changes, async (changed) => {
      writeFileSync(join(path, 'pay.jsonl'), changed);
      expect((await findErrors(path)).map(({ service }) => service)).toEqual(changed.equals(bytes) ? [] : ['pay']);
    });
    await fc.assert(property, { seed: 1, numRuns: 1000 });
  });

  it.each([1, 2, 3, 4, 5, 6])('reports record %i, whether its text or its prev was edited', async (seq) => {
    for (const text of [editRecord(seq, 'café', 'tea'), editRecord(seq, /"prev":"./, '"prev":"x')])
      expect(await findErrors(createTempDirectory({ ...FILES, 'pay.jsonl': text }))).toMatchObject([
        { service: 'pay', seq },
      ]);
  });

  const text = FILES['pay.jsonl'];
  it.each([
    ['CRLF', 1, text.replaceAll('\n', '\r\n')],
    ['byte order mark', 1, `\ufeff${text}`],
    ['blank line', 7, `${text}\n\n`],
    ['no newline', 6, text.trimEnd()],
    ['over 256 KiB', 2, editRecord(2, 'café', 'x'.repeat(2 ** 19))],
    ['another service', 1, FILES['_fleet.jsonl']],
    ['missing or out of order', 2, joinLines(PAY_LINES.toSpliced(1, 1))],
    ['the chain ends at 4', 5, joinLines(PAY_LINES.slice(0, 4))],
    ['past the head', 7, joinLines(buildChain('pay', 7))],
  ])('names the cause: %s', async (cause, seq, content) => {
    const what = expect.stringContaining(cause);
    expect(await findErrors(createTempDirectory({ ...FILES, 'pay.jsonl': content }))).toEqual([
      { service: 'pay', seq, what },
    ]);
  });

  it.each(Object.keys(FILES))('reports that %s is missing', async (file) => {
    const path = createTempDirectory(FILES);
    rmSync(join(path, file));
    expect((await findErrors(path))[0].what).toContain('is missing');
  });

  it.each([
    ['shop', { 'shop.jsonl': joinLines(buildChain('shop', 1)) }],
    ['shop', { 'shop.jsonl': '' }],
    ['pay', { 'heads.json': FILES['heads.json'].replace('"seq":6', '"seq":5') }],
    ['pay', { 'heads.json': FILES['heads.json'].replace(computeSha256(PAY_LINES[5]), computeSha256('')) }],
    ['heads.json', { 'heads.json': '{' }],
  ])('finds an extra chain or an edited head (%#)', async (service, change) => {
    expect((await findErrors(createTempDirectory({ ...FILES, ...change })))[0]).toMatchObject({ service });
  });
});

it.each([
  [{ pay: PAY_LINES }, { ok: true }],
  [{ pay: PAY_LINES.slice(0, 4) }, { ok: false, faults: [{ seq: 5, what: expect.stringContaining('cut short') }] }],
  [{ pay: buildChain('pay', 6, 3) }, { ok: false, faults: [{ service: 'pay', seq: 3 }] }],
  [{ pay: buildChain('pay', 7) }, { ok: false, faults: [{ service: 'pay', seq: 7 }] }],
  [
    { pay: PAY_LINES, shop: buildChain('shop', 1) },
    { ok: false, faults: [{ service: 'shop', seq: null }] },
  ],
])('verifyCopy compares a consistent export with the original (%#)', async (chains, expected) => {
  const [copy, original] = await Promise.all(
    [chains, { pay: PAY_LINES }].map((ledgerChains) =>
      openExportedLedger(createTempDirectory(buildExportFiles(ledgerChains))),
    ),
  );
  expect(await verifyCopy(copy, original)).toMatchObject(expected);
});

describe('writeExport', () => {
  it.each([editRecord(6, 'café', 'tea'), joinLines(PAY_LINES.slice(0, 4))])(
    'copies an invalid chain unchanged (%#)',
    async (text) => {
      const path = createTempDirectory();
      const { faults } = await writeExport(
        path,
        await openExportedLedger(createTempDirectory({ ...FILES, 'pay.jsonl': text })),
      );
      expect(faults).toHaveLength(1);
      expect(readFileSync(join(path, 'pay.jsonl'), 'utf8')).toBe(text);
      expect(await findErrors(path)).toEqual(faults);
    },
  );

  it('removes only its own files after a failure', async () => {
    const [source, path] = [createTempDirectory(FILES), createTempDirectory({ 'notes.txt': '' })];
    const ledger = await openExportedLedger(source);
    rmSync(join(source, 'pay.jsonl'));
    await expect(writeExport(path, ledger)).rejects.toThrow('pay.jsonl');
    expect(readdirSync(path)).toEqual(['notes.txt']);
  });
});
