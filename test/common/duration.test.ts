import { describe, expect, it } from 'vitest';
import { createDurationSchema, durationSchema, formatDuration, parseDurationMs } from '../../lib/common/duration.ts';
import { filterAccepted } from '../core/model/schema-helpers.ts';

describe('duration', () => {
  it('parses every unit and formats the two largest', () => {
    expect(['1d2h3m4s', '90m', '0s'].map(parseDurationMs)).toEqual([93_784_000, 5_400_000, 0]);
    expect([93_784_000, 60_000, 999, -5000].map(formatDuration)).toEqual(['1d2h', '1m', '0s', '0s']);
  });

  it('accepts inclusive bounds and rejects malformed text', () => {
    expect(filterAccepted(createDurationSchema('1m', '1h'), ['59s', '1m', '60m', '1h1s'])).toEqual(['1m', '60m']);
    expect(filterAccepted(durationSchema, ['10m', '1h30m', ' 1m', '1m ', '1w'])).toEqual(['10m', '1h30m']);
  });
});
