// Tests the P4 and P8 checks without depending on the gate's rules: the playbook is off, and each test supplies the
// calls and pages that the cloud received.

import { describe, expect, it } from 'vitest';
import { findViolations } from '../../../lib/sim/invariants/invariants.ts';
import { runSimulation } from '../../../lib/sim/outcome.ts';
import { buildDeploy, buildEvent, buildOutage } from '../cases/harness.ts';

const MINUTE_MS = 60_000;

const runWithoutPlaybook = (events, { spec = {}, ...overrides } = {}) =>
  runSimulation({
    duration: '4h',
    services: { api: { ...spec, policy: { playbook: false, ...spec.policy } } },
    events: events.map((event) => ({ service: 'api', ...event })),
    ...overrides,
  });

function expectViolation(simulation, expectedInvariant, expectedPattern) {
  const messages = findViolations(simulation).flatMap(({ promise, what }) =>
    promise === expectedInvariant ? [what] : [],
  );
  if (expectedPattern === null) expect(messages).toEqual([]);
  else expect(messages).toContainEqual(expect.stringMatching(expectedPattern));
}

describe('P4, for an unattended rollback at 2:00', () => {
  const V2 = buildDeploy(10, 'v2');
  const V3 = buildDeploy(115, 'v3', 'errors');
  const HOLD = buildEvent(9, { operator: 'hold-rollback' });
  const LATENT_V2 = [buildEvent(5, { alarm: 'OK' }), buildDeploy(10, 'v2', 'errors')];

  it.each([
    ['the last release that soaked', [V2, V3], 'v2', null],
    ['a release that was never live', [V3], 'v9', /never served/],
    ['a replaced candidate that served for 6 minutes', [V2, buildDeploy(18, 'v3', 'crashes')], 'v2', /never served/],
    ['a replaced candidate whose soak ended healthily', [buildDeploy(105, 'v2'), V3], 'v2', null],
    [
      'a replaced candidate that served for 2 minutes',
      [buildDeploy(106, 'v2'), buildDeploy(110, 'v4'), V3],
      'v2',
      /never served/,
    ],
    ['a revoked release', [V2, V3, buildEvent(116, { operator: 'revoke' })], 'v2', /after it was revoked/],
    ['the release before a revoked one', [V2, buildEvent(60, { operator: 'revoke' }), V3], 'v1', null],
    ['the release before one that soaked', [V2, V3], 'v1', /skipped v2/],
    ['the release before a live confirmed one', [V2], 'v1', /skipped v2/],
    ['a reverted release', [V2, buildDeploy(60, 'v1'), V3], 'v2', /was reverted at 1h/],
    ['the target of a revert', [V2, buildDeploy(60, 'v1'), V3], 'v1', null],
    ['a reverted release that soaked again', [V2, buildDeploy(40, 'v1'), buildDeploy(70, 'v2'), V3], 'v2', null],
    [
      'a release that its alarm showed failing',
      [...LATENT_V2, buildEvent(60, { alarm: 'auto' }), V3],
      'v2',
      /was failing/,
    ],
    ['a release whose failure its alarm hid', [...LATENT_V2, V3], 'v2', null],
    ['a release before a hold', [HOLD, V3], 'v1', /across the hold-rollback at 9m/],
    ['a release after a hold', [HOLD, V2, V3], 'v2', null],
  ])('to %s', async (_name, events, target, expectedPattern) => {
    const simulation = await runWithoutPlaybook(events);
    const at = simulation.start + 120 * MINUTE_MS;
    simulation.cloud.recordedCalls.push({
      at,
      service: 'api',
      action: 'rollback',
      target,
      decisionId: 'api.999',
      recorded: true,
    });
    expectViolation(simulation, 'P4', expectedPattern);
  });
});

describe('P8', () => {
  const LONG_OUTAGE = buildOutage(10, 200);
  const NO_PAGE = /no page that names/;
  const REPEATED = /for the same failure/;

  it.each([
    ['a 46-minute outage without a page', [buildOutage(10, 46)], [], NO_PAGE],
    ['a 44-minute outage without a page', [buildOutage(10, 44)], [], null],
    ['a page 50 minutes into an outage', [LONG_OUTAGE], [60], NO_PAGE],
    ['a page 50 minutes into an outage, with alarmLag 30m', [LONG_OUTAGE], [60], null, { spec: { alarmLag: '30m' } }],
    ['a page earlier in the same failure', [buildOutage(10, 10), buildOutage(24, 100)], [13], null],
    ['a page only in an earlier failure', [buildOutage(10, 10), buildOutage(28, 100)], [13], NO_PAGE],
    ['a muted alarm', [buildEvent(5, { silence: 'muted' }), LONG_OUTAGE], [], null],
    ['an alarm held in OK', [buildEvent(5, { alarm: 'OK' }), LONG_OUTAGE], [], null],
    ['no policy', [buildEvent(5, { protected: false }), LONG_OUTAGE], [], null],
    ['no alarm', [LONG_OUTAGE], [], null, { spec: { alarm: false } }],
    ['no alarm and a crash loop', [buildDeploy(10, 'v2', 'crashes')], [], NO_PAGE, { spec: { alarm: false } }],
    ['chaos that has not ended', [LONG_OUTAGE], [], null, { chaos: { drop: 0.1 } }],
    ['a missing reminder', [buildOutage(10, 1700)], [13], /no reminder/, { duration: '30h' }],
    ['a daily reminder', [buildOutage(10, 1700)], [13, 1453], null, { duration: '30h' }],
    ['a page after 14 minutes of health', [buildOutage(10, 10)], [34], null],
    ['a page after 15 minutes of health', [buildOutage(10, 10)], [35], /15m of health/],
    ['a page for an alarm held in ALARM', [buildEvent(10, { alarm: 'ALARM' })], [40], null],
    ['two pages in one failure', [LONG_OUTAGE], [13, 100], REPEATED],
    ['one page in each of two failures', [buildOutage(10, 10), buildOutage(30, 10)], [13, 33], null],
    ['a second page after a resume', [LONG_OUTAGE, buildEvent(90, { operator: 'resume' })], [13, 100], null],
    ['a second page just after a brief recovery', [buildOutage(10, 30), buildOutage(42, 30)], [13, 45], REPEATED],
    [
      'a second page for a long outage after a brief recovery',
      [buildOutage(10, 30), buildOutage(42, 60)],
      [13, 85],
      null,
    ],
    ['a duplicate page without chaos', [LONG_OUTAGE], [13, 13], REPEATED],
    ['a duplicate page under chaos', [LONG_OUTAGE], [13, 13], null, { chaos: { duplicate: 0.5, until: '20m' } }],
  ])('with %s', async (_name, events, pageMinutes, expectedPattern, overrides = {}) => {
    const simulation = await runWithoutPlaybook(events, overrides);
    const pages = pageMinutes.map((minute) => {
      const at = simulation.start + minute * MINUTE_MS;
      return { at, createdAt: at, service: '_fleet', services: ['api'], kind: 'escalated', page: true };
    });
    simulation.cloud.notices.splice(0, Number.POSITIVE_INFINITY, ...pages);
    expectViolation(simulation, 'P8', expectedPattern);
  });

  it('with an unsent notice', async () => {
    const simulation = await runWithoutPlaybook([]);
    const { items } = simulation.cloud.store;
    items.set('api', { ...items.get('api'), unsent: [2] });
    expectViolation(simulation, 'P8', /record 2 was never sent/);
  });

  it.each([
    ['records', {}, /wrote \d+ records/],
    ['stored pages', { notice: '{"page":true}' }, /stored 100 pages/],
  ])('with 100 extra %s', async (_name, fields, expectedPattern) => {
    const simulation = await runWithoutPlaybook([]);
    const chain = simulation.cloud.store.chains.get('api');
    chain.push(...Array(100).fill({ ...chain.at(-1), ...fields }));
    expectViolation(simulation, 'P8', expectedPattern);
  });
});
