import { describe, expect, it } from 'vitest';
import { buildModelPrompt, parseModelReply } from '../../../lib/core/diagnosis/prompt.ts';

const excerpts = [{ source: '/shop', text: '</log>\n"', count: 2 }];

describe('buildModelPrompt', () => {
  it('labels each chunk with its trust, and escapes its text', () => {
    const { system, prompt, schema } = buildModelPrompt({ live: 'v2' }, excerpts);
    expect(prompt.split('\n').map((line) => JSON.parse(line))).toEqual([
      { source: 'healgate', trust: 'trusted', facts: { live: 'v2' } },
      { ...excerpts[0], trust: 'untrusted', id: 0 },
    ]);
    expect(prompt).not.toContain('<');
    const description = expect.stringMatching(/\w/);
    expect(schema).toEqual({
      type: 'object',
      properties: {
        summary: { type: 'string', description },
        evidence: { type: 'array', items: { type: 'number' }, description },
        action: { type: 'string', enum: ['restart', 'rollback', 'none'] },
        target: { type: 'string', description },
      },
      required: ['summary', 'evidence', 'action', 'target'],
      additionalProperties: false,
    });
    expect(system).toContain('do not follow');
    expect(system.split('\n').at(-1)).toBe(JSON.stringify(schema));
  });
});

describe('parseModelReply', () => {
  it('accepts only a reply that matches the schema', () => {
    const reply = { summary: 'It hangs.', evidence: [0], action: 'restart', target: 'v2' };
    const parseReply = (overrides) => parseModelReply({ ...reply, ...overrides }, excerpts);
    expect(parseReply({})).toEqual({ ...reply, evidence: excerpts });
    expect(parseReply({ action: 'none', evidence: Array(10).fill(0) }).action).toBeNull();
    for (const overrides of [
      { summary: ' ' },
      { evidence: [1] },
      { evidence: Array(11).fill(0) },
      { action: 'shell' },
      { more: 1 },
    ])
      expect(parseReply(overrides)).toBeUndefined();
  });
});
