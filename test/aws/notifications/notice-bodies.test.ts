import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { BODY_FORMATTERS, formatSubject } from '../../../lib/aws/notifications/notice-bodies.ts';
import type { Notice } from '../../../lib/core/model/notice.ts';

const base = { v: 1, at: 0, service: 'pay', kind: 'acted', page: false, key: 'pay.1', subject: 'S' } as const;
const buildNotice = (fields: Partial<Notice>): Notice => ({ ...base, lines: [], next: [], ...fields });

const FRAGMENTS = [
  ...'@#<>*_~`\\[]()&;:/.!|- \n\r\u200b\u202e。a1я',
  ...'https:// www. example .com mailto: <!channel> <@U1> @here &lt; &#64; ]( :fire: 192.0.2.1 ```'.split(' '),
];
const untrustedText = fc.oneof(
  fc.string({ unit: fc.constantFrom(...FRAGMENTS), maxLength: 40, size: 'max' }),
  fc.string({ unit: 'binary' }),
);
const ACTIVE_SYNTAX_PATTERNS = {
  mention: /[@#]/,
  tag: /[<>]|&#?\w+;/,
  url: /\w:\/\/|mailto:\w|www\.\w|\\\\/i,
  host: /[\p{L}\d][.。]\p{L}{2}|\b\d{1,3}(\.\d{1,3}){3}\b/u,
  link: /\]\(/,
  emphasis: /[*~`]|(^|\W)_/,
  emoji: /(^|\s):\w+:/,
  hidden: /[\p{Cc}\p{Cf}]/u,
};

it('lets no quoted text become a mention, a link, markup, a line or the subject, in either format', async () => {
  const quoted = fc.array(untrustedText, { minLength: 1, maxLength: 4 });
  const property = fc.property(quoted, untrustedText, (quotes, subject) => {
    const quotingNotice = buildNotice({ lines: quotes.map((quote) => `Q ${quote}`) });
    const [heading, , ...plain] = BODY_FORMATTERS.text(quotingNotice).split('\n');
    const { content, metadata } = JSON.parse(BODY_FORMATTERS.chat(quotingNotice));
    const chat = content.description.split('\n');
    expect([heading, content.title, metadata.summary]).toEqual(['S', 'S', 'S']);
    expect([plain.length, chat.length]).toEqual([quotes.length, quotes.length]);
    const step = JSON.parse(BODY_FORMATTERS.chat(buildNotice({ next: [subject] }))).content.nextSteps[0].slice(1, -1);
    for (const line of [...plain, ...chat, step, formatSubject(buildNotice({ subject }))]) {
      expect(
        Object.keys(ACTIVE_SYNTAX_PATTERNS).filter((name) => ACTIVE_SYNTAX_PATTERNS[name].test(line)),
        line,
      ).toEqual([]);
    }
  });
  await fc.assert(property, { seed: 5, numRuns: 2000 });
});

it('leaves a defanged address readable', () => {
  const lines = ['See https://example.com/a, @here'];
  expect(BODY_FORMATTERS.text(buildNotice({ lines }))).toBe('S\n\nSee https[:]//example[.]com/a, ＠here');
});

it("does not change the gate's names, timestamps and commands", () => {
  const line = 'Incident pay_api.12 began at 2027-01-04T03:00:00.000Z. Live release: checkout:7.';
  const command = 'healgate reset-budget pay_ && healgate approve pay_.12';
  expect(BODY_FORMATTERS.text(buildNotice({ lines: [line], next: [command] }))).toBe(
    `S\n\n${line}\n\nNext:\n  ${command}`,
  );
});

it.each([[[]], [Array(100).fill('😀'.repeat(2000))]])(
  'keeps the chat description within its length limit (%#)',
  (lines) => {
    const { description, nextSteps = [] } = JSON.parse(
      BODY_FORMATTERS.chat(buildNotice({ lines, next: lines })),
    ).content;
    expect(description.length).toBeGreaterThan(0);
    expect(description.length).toBeLessThanOrEqual(8000);
    for (const step of nextSteps) expect(step.length).toBeLessThanOrEqual(350);
  },
);
