import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseChangeEvent } from '../../lib/aws/events.ts';
import { parseDocumentText } from '../../lib/cli/document.ts';
import { echoProposal } from '../../lib/cli/gate/echo.ts';
import { durationSchema, parseDurationMs } from '../../lib/common/duration.ts';
import { parseBoundedJson } from '../../lib/common/json.ts';
import { redactSecrets } from '../../lib/common/redact.ts';
import { getPrincipal } from '../../lib/core/decision/caller.ts';
import { matchPatterns } from '../../lib/core/diagnosis/patterns.ts';
import { ChainVerifier } from '../../lib/core/ledger/verify.ts';
import { configSchema } from '../../lib/core/model/config.ts';
import { readLines } from '../../lib/files/lines.ts';
import { readHistory } from '../../lib/sim/backtest-history.ts';

const FUZZ_OPTIONS = { seed: 9, numRuns: 500 };
const concatTokens = (pieces: string) =>
  fc.array(fc.constantFrom(...pieces.split('~')), { maxLength: 20, size: 'max' }).map((parts) => parts.join(''));
const json = fc.json({ maxDepth: 3 });

async function fuzzText(inputs: fc.Arbitrary<string>, check: (text: string) => void) {
  await fc.assert(
    fc.property(inputs, (text) => void check(text)),
    FUZZ_OPTIONS,
  );
}

function expectSuccessOrFileError(read: () => unknown) {
  try {
    read();
  } catch (error) {
    expect(String(error)).toMatch(/^(Error|Unreadable): file/);
    expect(String(error)).not.toMatch(/call stack|Cannot read|not a function/);
  }
}

test('parseDocumentText gives a config or an error that names the file', async () => {
  const yaml = concatTokens(
    'services: ~Services: ~a: ~\n~\n  ~- ~[~]~{~}~, ~&a ~*a ~<<: ~? ~!!set ~"~1~__proto__: ~|~#',
  );
  await fuzzText(fc.oneof(yaml, json), (text) =>
    expectSuccessOrFileError(() => parseDocumentText('file', text, configSchema)),
  );
});

test('readHistory gives changes or an error that names the file', async () => {
  const buildHistoryItem = (Timestamp: unknown, HistoryData: string) => ({
    AlarmName: 'a',
    HistoryItemType: 'StateUpdate',
    Timestamp,
    HistoryData,
  });
  const histories = fc
    .tuple(fc.oneof(fc.double(), fc.string()), json)
    .map(([at, data]) => JSON.stringify({ AlarmHistoryItems: [buildHistoryItem(at, data)] }));
  await fuzzText(fc.oneof(histories, json), (text) => expectSuccessOrFileError(() => readHistory('file', text)));
});

test('parseBoundedJson and echoProposal preserve the value that JSON.parse returns', async () => {
  await fuzzText(json, (note) => {
    const line = `{"note":${note}}`;
    const { value } = parseBoundedJson(line);
    expect(value).toEqual(JSON.parse(line));
    expect(JSON.parse(echoProposal(line, value, 'note'))).toEqual(JSON.parse(note));
  });
});

test('readLines is independent of chunk boundaries', async () => {
  const read = async (chunks: Buffer[]) => {
    const all = [];
    for await (const lines of readLines(chunks)) all.push(...lines);
    return all;
  };
  const bytes = fc
    .array(fc.constantFrom(10, 13, 97, 0xc3, 0xa9, 0xef, 0xbb, 0xbf))
    .map((values) => Buffer.from(values));
  await fc.assert(
    fc.property(fc.array(bytes), async (chunks) => {
      expect(await read(chunks)).toEqual(await read([Buffer.concat(chunks)]));
    }),
    FUZZ_OPTIONS,
  );
});

test('parseDurationMs is finite for every valid duration', async () => {
  await fuzzText(
    concatTokens('1s~999999999d~0~h~5m~-~.').map((text) => text.slice(0, 12)),
    (text) => {
      if (durationSchema.safeParse(text).success) expect(Number.isFinite(parseDurationMs(text))).toBe(true);
    },
  );
});

test('getPrincipal is idempotent', async () => {
  await fuzzText(concatTokens('role/~assumed-role/~user/~/~A~:'), (rest) => {
    const principal = getPrincipal(`arn:aws:sts::111122223333:${rest}`);
    expect(getPrincipal(principal)).toBe(principal);
  });
});

test('parseChangeEvent ignores arbitrary or deeply nested JSON', async () => {
  await fuzzText(json, (text) => expect(parseChangeEvent(text)).toBeUndefined());
  expect(parseChangeEvent('['.repeat(1e5) + ']'.repeat(1e5))).toBeUndefined();
});

test('ChainVerifier reports an error for an arbitrary line', async () => {
  await fuzzText(
    fc.oneof(
      json,
      fc.string(),
      json.map((prev) => `{"v":1,"service":"a","seq":1,"prev":${prev}}`),
    ),
    (line) => {
      const check = new ChainVerifier('a');
      check.addLine(line);
      expect(check.error?.seq).toBe(1);
    },
  );
});

test('redactSecrets removes an access key from any text, and matchPatterns ignores random text', async () => {
  const key = `AKIA${'Q7'.repeat(8)}`;
  await fuzzText(concatTokens('=~"~ ~\n~%41~\\~@~.~://~\ud800~é~1~a'), (text) => {
    expect(redactSecrets(`${text} ${key} ${text}`)).not.toContain(key);
    expect(matchPatterns([{ source: 'app', text }], [])).toBeUndefined();
  });
});
