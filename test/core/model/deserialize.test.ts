import { describe, expect, it } from 'vitest';
import { AS_AGENT_HEADER, MAX_BODY_BYTES } from '../../../lib/api/operations.ts';
import { addressesSchema } from '../../../lib/core/model/addresses.ts';
import { HTTP_STATUS } from '../../../lib/core/model/api-error.ts';
import { parseFleet, parsePolicy, parseSettings, parseState } from '../../../lib/core/model/deserialize.ts';
import { createInitialFleet } from '../../../lib/core/model/fleet.ts';
import * as names from '../../../lib/core/model/resource-names.ts';
import { createInitialState } from '../../../lib/core/model/state.ts';
import { createHarness, createPolicy } from '../reconcile/reconcile-harness.ts';
import { filterAccepted } from './schema-helpers.ts';

const TOPIC = 'arn:aws-cn:sns:cn-north-1:111122223333:on-call';

describe('deserialization', () => {
  it('round-trips stored values, and defaults absent ones', () => {
    const { state, fleet, policy } = createHarness();
    expect([
      parseState('shop', JSON.stringify(state)),
      parseFleet(JSON.stringify(fleet)),
      parsePolicy('shop', JSON.stringify(policy)),
    ]).toEqual([state, fleet, policy]);
    expect([parseState('shop', undefined).live, parseFleet(undefined).storms, parseSettings('{"v":1}').v]).toEqual([
      null,
      [],
      1,
    ]);
    expect(createPolicy({ logReaderRole: 'reader' }).logReaderRole).toBe('reader');
  });

  it.each([
    ['invalid JSON', () => parseState('shop', '{'), /state of shop is not JSON/],
    ['deep nesting', () => parseFleet('['.repeat(300_000)), /fleet.*deeper than 64/],
    ['a number', () => parseFleet('7'), /invalid \(Invalid input/],
    ['null', () => parseFleet('null'), /invalid/],
    ['an unknown format', () => parseState('shop', JSON.stringify({ ...createInitialState(), v: 3 })), /\(v: /],
    ['an incomplete format 1 state', () => parseState('shop', '{"v":1}'), /\(protectedAt: /],
    ['absent settings', () => parseSettings(undefined), /healgate\/settings is missing/],
    [
      'invalid settings',
      () => parseSettings('{"v":1,"storm":{"services":0}}'),
      /healgate\/settings.*\(storm\.services: /,
    ],
    ["another service's policy", () => parsePolicy('bank', JSON.stringify(createPolicy())), /services\/bank.*shop/],
  ])('rejects %s', (_, parse, pattern) => {
    expect(parse).toThrow(expect.objectContaining({ name: 'Unreadable', message: expect.stringMatching(pattern) }));
  });

  it('serializes an initial state to the same text after parsing', () => {
    const [stateText, fleetText] = [createInitialState(), createInitialFleet()].map((value) => JSON.stringify(value));
    expect([JSON.stringify(parseState('shop', stateText)), JSON.stringify(parseFleet(fleetText))]).toEqual([
      stateText,
      fleetText,
    ]);
  });

  it('memoizes a parsed policy', () => {
    const text = JSON.stringify(createPolicy());
    expect(parsePolicy('shop', text)).toBe(parsePolicy('shop', text));
  });

  it('drops unknown keys from the gate addresses, and requires an HTTP URL', () => {
    const addresses = {
      v: 1,
      url: 'https://gate.example',
      table: 'table',
      bucket: 'bucket',
      topics: { notify: TOPIC, page: TOPIC },
    };
    expect(addressesSchema.parse({ ...addresses, newer: true })).toEqual(addresses);
    expect(
      filterAccepted(addressesSchema.shape.url, [
        'http://a.example',
        'ftp://a.example',
        'xhttp://a.example',
        'httpsx://a.example',
      ]),
    ).toEqual(['http://a.example']);
  });

  it('keeps the resource names of deployed gates', () => {
    expect({
      ...names,
      AS_AGENT_HEADER,
      MAX_BODY: MAX_BODY_BYTES,
      STATUS: HTTP_STATUS,
    }).toEqual({
      AS_AGENT_HEADER: 'x-healgate-as-agent',
      FUNCTION_TIMEOUTS_MS: expect.anything(),
      METRIC_DIMENSIONS: { service: 'healgate' },
      FLEET: '_fleet',
      GATE_PARAMETER: '/healgate/gate',
      GATE_STACK: 'Healgate',
      LEDGER_PREFIX: 'ledger/',
      MAX_BODY: 65536,
      METRIC: { sweeps: 'Sweeps', unarchived: 'UnarchivedRecords', unsent: 'UnsentNotices', actions: 'Actions' },
      METRIC_NAMESPACE: 'Healgate',
      PARTITION: { state: 'STATE', record: 'RECORD#', order: 'ORDER#', evidence: 'EVIDENCE#', rate: 'RATE#' },
      POLICY_PATH: '/healgate/services',
      SANDBOX: { service: 'sandbox', function: 'SandboxFunction', fault: 'FAULT' },
      SETTINGS_PARAMETER: '/healgate/settings',
      STATUS: {
        invalid: 400,
        forbidden: 403,
        unknown: 404,
        method: 405,
        refused: 409,
        tooLarge: 413,
        tooFast: 429,
        failed: 503,
      },
    });
  });
});
