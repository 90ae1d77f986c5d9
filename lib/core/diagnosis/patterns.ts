// Diagnoses logs by substring matching, for a policy without `advisor.model`.

import { type Excerpt, MAX_EVIDENCE_COUNT } from '../model/diagnosis.ts';
import type { LogPattern } from '../model/policy.ts';
import type { Action } from '../model/proposal.ts';
import { buildExcerpts, type LogLine, MAX_EXCERPT_LENGTH } from './log-excerpts.ts';

const LEADING_CONTEXT_LENGTH = 200;

interface PatternGroup {
  readonly means: string;
  readonly propose?: Action | undefined;
  readonly phrases: readonly string[];
}

/** The first matching group wins. Causes that no action fixes come first, because their symptoms match later groups. */
const BUILT_IN_GROUPS: readonly PatternGroup[] = [
  {
    means: 'A dependency refuses connections or does not answer. A restart is unlikely to help.',
    phrases: ['econnrefused', 'connection refused', 'etimedout', 'connection timed out', 'no route to host'],
  },
  {
    means: "A dependency's name does not resolve.",
    phrases: [' enotfound', 'eai_again', 'unknownhostexception', 'no such host', 'name or service not known'],
  },
  {
    means: 'A certificate has expired or is not trusted.',
    phrases: ['certificate has expired', 'certificate verify failed', 'x509:'],
  },
  {
    means: 'AWS is throttling the service.',
    phrases: ['throttlingexception', 'rate exceeded', 'provisionedthroughputexceeded'],
  },
  { means: 'The service lacks a permission.', phrases: ['accessdenied', 'is not authorized to perform'] },
  {
    means: 'The release has bad configuration.',
    propose: 'rollback',
    phrases: [
      'missing required environment',
      'missing environment variable',
      'invalid configuration',
      'configurationerror',
    ],
  },
  {
    means: 'The release cannot load its code.',
    propose: 'rollback',
    phrases: [
      'cannot find module',
      'modulenotfounderror',
      'importmoduleerror',
      'classnotfoundexception',
      'exec format error',
    ],
  },
  {
    means: 'The service has run out of memory.',
    propose: 'restart',
    phrases: ['out of memory', 'outofmemory', 'oomkilled', 'cannot allocate memory', 'memoryerror'],
  },
  {
    means: 'The service has run out of connections, files or disk.',
    propose: 'restart',
    phrases: ['pool exhausted', 'connection is not available', 'too many open files', 'no space left on device'],
  },
  {
    means: 'The service is deadlocked.',
    propose: 'restart',
    phrases: ['java-level deadlock', 'all goroutines are asleep'],
  },
];

export interface DiagnosisFinding {
  readonly summary: string;
  readonly evidence: Excerpt[];
  readonly action: Action | null;
}

const QUOTED_STRING = /"[^"\\]*(?:\\.?[^"\\]*)*(?:"|$)/g;
const MESSAGE_FIELD =
  /(?:msg|message|err|error|exception|exc_info|stack|trace|cause|reason|detail|log)\w{0,12}"? ?[:=] ?\[?$/;

/** Masks quoted values, such as a query or a user agent, that a client controls. Keeps those of a `MESSAGE_FIELD`. */
function maskQuotedValues(text: string): string {
  return text.replace(QUOTED_STRING, (quoted, offset: number) =>
    MESSAGE_FIELD.test(text.slice(Math.max(0, offset - 32), offset)) ? quoted : ' '.repeat(quoted.length),
  );
}

export function matchPatterns(
  lines: readonly LogLine[],
  patterns: readonly LogPattern[],
): DiagnosisFinding | undefined {
  const fullTexts = lines.map(({ text }) => text.toLowerCase());
  const maskedTexts = fullTexts.map(maskQuotedValues);
  const customGroups = patterns.map(
    ({ contains, ...rest }): PatternGroup => ({ ...rest, phrases: [contains.toLowerCase()] }),
  );
  for (const group of [...customGroups, ...BUILT_IN_GROUPS]) {
    const { means, propose, phrases } = group;
    const texts = customGroups.includes(group) ? fullTexts : maskedTexts;
    const matches = lines.flatMap(({ source, text }, index) => {
      const offset = Math.max(...phrases.map((phrase) => texts[index]?.indexOf(phrase) ?? -1));
      if (offset < 0) return [];
      // A stack trace can have its cause after `MAX_EXCERPT_LENGTH`, and the excerpt must still include it.
      if (offset < MAX_EXCERPT_LENGTH - LEADING_CONTEXT_LENGTH) return { source, text };
      return { source, text: `…${text.slice(offset - LEADING_CONTEXT_LENGTH).replace(/^\p{Cs}/u, '')}` };
    });
    const evidence = buildExcerpts(matches);
    if (evidence.length > 0)
      return { summary: means, evidence: evidence.slice(0, MAX_EVIDENCE_COUNT), action: propose ?? null };
  }
  return undefined;
}
