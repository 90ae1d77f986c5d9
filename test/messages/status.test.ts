import { expect, it } from 'vitest';
import { escalationCauseSchema } from '../../lib/core/model/state.ts';
import { formatCause } from '../../lib/messages/status.ts';

it('formatCause has a text for every escalation cause', () => {
  expect(
    escalationCauseSchema.options.map(formatCause).filter((text) => /^undefined|does not know/.test(text)),
  ).toEqual([]);
});
