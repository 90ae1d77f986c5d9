import { describe, expect, it } from 'vitest';
import { matchPatterns } from '../../../lib/core/diagnosis/patterns.ts';

const toLogLines = (texts, source = '/shop') => texts.map((text) => ({ source, text }));

const matchTexts = (...texts) => matchPatterns(toLogLines(texts), []);

const createDistinctTexts = (count, length = 0) =>
  Array.from({ length: count }, (_, index) => String.fromCodePoint(0x4e00 + index).padEnd(length, 'x'));

const PATTERN_GROUP_LINES = [
  ['connect ECONNREFUSED', 'Connection refused', 'read ETIMEDOUT', 'Connection timed out', 'No route to host'],
  [
    'getaddrinfo ENOTFOUND',
    'getaddrinfo EAI_AGAIN',
    'java.net.UnknownHostException',
    'lookup db: no such host',
    'Name or service not known',
  ],
  ['certificate has expired', 'certificate verify failed', 'x509: unknown authority'],
  ['ThrottlingException', 'Rate exceeded', 'ProvisionedThroughputExceededException'],
  ['AccessDeniedException', 'User is not authorized to perform'],
  ['Missing required environment', 'missing environment variable DB', 'Invalid configuration', 'ConfigurationError'],
  [
    'Cannot find module',
    'ModuleNotFoundError',
    'Runtime.ImportModuleError',
    'ClassNotFoundException',
    'exec format error',
  ],
  ['heap out of memory', 'java.lang.OutOfMemoryError', 'OOMKilled', 'Cannot allocate memory', 'MemoryError'],
  ['pool exhausted', 'Connection is not available', 'Too many open files', 'No space left on device'],
  ['Found one Java-level deadlock', 'all goroutines are asleep'],
];

describe('matchPatterns', () => {
  it.each([
    [0, null, /refuses connections/],
    [1, null, /resolve/],
    [2, null, /certificate/],
    [3, null, /throttling/],
    [4, null, /permission/],
    [5, 'rollback', /configuration/],
    [6, 'rollback', /load/],
    [7, 'restart', /memory/],
    [8, 'restart', /connections, files or disk/],
    [9, 'restart', /deadlock/],
  ])('maps group %i to action %s, ahead of later groups', (index, action, keyword) => {
    const finding = { action, summary: expect.stringMatching(keyword) };
    expect(matchTexts(...PATTERN_GROUP_LINES.slice(index).flat().reverse())).toMatchObject(finding);
    for (const text of PATTERN_GROUP_LINES[index])
      expect(matchTexts('all is well', text)).toEqual({ ...finding, evidence: [{ source: '/shop', text, count: 1 }] });
  });

  it('returns undefined without a match', () => {
    expect(matchTexts('all is well')).toBeUndefined();
  });

  it('matches message fields and ignores other quoted text', () => {
    for (const text of [
      '{"msg":"OOMKilled"}',
      'error="OOMKilled"',
      'errorType="OOMKilled"',
      '{"errorMessage" : ["OOMKilled"]}',
      'GET "/a\\"b" OOMKilled',
      '{"msg":"a","q":"b"} OOMKilled',
    ])
      expect(matchTexts(text)?.action, text).toBe('restart');
    for (const text of [
      'GET "/?q=OOMKilled"',
      'GET "/a\\"bc OOMKilled',
      '{"msg":"a","q":"OOMKilled"}',
      '"OOMKilled" msg=',
      'error-x="OOMKilled"',
      'GET "a\\"b\\"c OOMKilled\\',
    ])
      expect(matchTexts(text), text).toBeUndefined();
  });

  it('tries custom patterns first, on quoted text too', () => {
    expect(
      matchPatterns(toLogLines(['ECONNREFUSED "Cache Cold"']), [
        { contains: 'CACHE cold', means: 'Warm it.', propose: 'restart' },
      ]),
    ).toMatchObject({ summary: 'Warm it.', action: 'restart' });
  });

  it('keeps a late match in the excerpt, and returns at most 10 excerpts', () => {
    const getExcerpt = (before) => matchTexts(`${before}OOMKilled`).evidence[0].text;
    expect(getExcerpt('x'.repeat(799))).toHaveLength(808);
    expect(getExcerpt(`"${'x'.repeat(798)}"`)).toBe(`…${'x'.repeat(199)}"OOMKilled`);
    expect(getExcerpt(`${'😀'.repeat(500)} `)).toBe(`…${'😀'.repeat(99)} OOMKilled`);
    expect(matchTexts(...createDistinctTexts(11).map((text) => `${text} OOMKilled`)).evidence).toHaveLength(10);
  });
});
