import { describe, expect, it } from 'vitest';
import { parseResponse } from '../../lib/api/parse-response.ts';
import { createClient } from '../../lib/client/client.ts';
import { recordSchema } from '../../lib/core/model/record.ts';
import { getCondition } from '../../lib/messages/condition.ts';
import { formatEvent } from '../../lib/messages/events.ts';
import { formatDecisionResponse } from '../../lib/messages/status.ts';

const AT = '2027-01-01T00:00:00.000Z';
const createStubClient = (response) => createClient(async () => ({ status: 200, body: JSON.stringify(response) }));
const parseRecord = (fields) =>
  parseResponse(
    recordSchema,
    JSON.stringify({ v: 1, service: 'shop', seq: 1, at: AT, prev: '', ...fields }),
    'a record',
  );

describe('a response from a newer gate', () => {
  it('may name a new rule', async () => {
    const response = {
      id: 'shop.1',
      decision: 'deny',
      rule: 'new_rule',
      reasons: [],
      action: 'restart',
      target: 'v1',
      shadow: false,
      waiting: null,
    };
    const decision = await createStubClient(response)('approve', { id: 'shop.1' });
    expect(formatDecisionResponse(decision)).toMatch(/denied the restart of v1: "new_rule", which this version/);
  });

  it('may name a new escalation cause', async () => {
    const incident = { id: 'shop-1', since: AT, escalated: 'new_cause', blockedBy: null };
    const services = [{ name: 'shop', incident, waiting: [] }];
    const response = { at: AT, caller: { name: 'a', role: 'viewer' }, fleet: { pause: null, storms: [] }, services };
    const status = await createStubClient(response)('status', {});
    expect(getCondition(status.services[0], AT)).toMatchObject({
      state: 'escalated',
      detail: expect.stringContaining('new_cause'),
    });
  });

  it('may contain a new record type', () => {
    expect(formatEvent(parseRecord({ type: 'new_type' }))).toContain('"new_type"');
  });

  it.each([
    ['a missing field', { type: 'confirmed' }],
    ['no type', {}],
    ['a newer record format', { type: 'removed', v: 2 }],
    ['a number for an enum', { type: 'standing', release: 'v1', standing: 7 }],
  ])('is still rejected with %s', (_, fields) => {
    expect(() => parseRecord(fields)).toThrow('a record is invalid');
  });
});
