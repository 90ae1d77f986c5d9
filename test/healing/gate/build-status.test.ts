import { describe, expect, it } from 'vitest';
import { serviceStatusSchema, statusSchema } from '../../../lib/api/status.ts';
import { createInitialState } from '../../../lib/core/model/state.ts';
import { pauseService } from '../../../lib/core/reconcile/operator-commands.ts';
import { buildFleetStatus, buildServiceStatus } from '../../../lib/healing/gate/build-status.ts';
import { createHarness, deployRelease, fireAlarm, proposeAs, toTime } from '../../core/reconcile/reconcile-harness.ts';
import {
  APPROVAL_POLICY,
  createCandidate,
  createFailingCandidate,
  createFailingService,
  holdForMigration,
  storeSampleDiagnosis,
} from '../../core/reconcile/release-fixtures.ts';

const getStatus = ({ state, context }) => buildServiceStatus('shop', state, context.now);
const toIso = (minute) => new Date(toTime(minute)).toISOString();

describe('buildServiceStatus', () => {
  it('reports every field, and hides an expired pause', () => {
    const harness = createCandidate(APPROVAL_POLICY)
      .observe(3, fireAlarm(2))
      .runStep(4, proposeAs('agent', 'rollback', 'v1', 'a note'))
      .runStep(4, holdForMigration)
      .runStep(4, proposeAs('operator', 'restart', 'v2'))
      .runStep(5, (context) => pauseService(context, { by: 'ops', reason: 'work', until: toTime(9) }));
    const hold = { by: 'ci', reason: 'migration' };
    const request = { action: 'rollback', target: 'v1', holds: [hold], sources: [] };
    const status = getStatus(harness);
    expect(status).toEqual({
      name: 'shop',
      problem: null,
      mode: 'enforce',
      release: 'v2',
      dormant: false,
      confirmed: 'v1',
      standing: 'available',
      unconfirmed: expect.stringContaining('5xx'),
      soakEnds: null,
      rolledBackFrom: null,
      alarms: [{ name: '5xx', value: 'ALARM', silenced: false }],
      budget: { used: 1, limit: 2, window: '24h' },
      incident: { id: 'shop-20270101T000200Z', since: toIso(2), escalated: null, blockedBy: null, pagedAt: toIso(3) },
      action: { id: 'shop.10', action: 'restart', release: 'v2', stage: 'in_flight' },
      diagnosis: null,
      waiting: [
        {
          ...request,
          id: 'shop.6',
          proposer: 'triage',
          tainted: false,
          reasons: ['high_impact'],
          note: null,
          askedAt: toIso(3),
          expiresAt: toIso(33),
        },
        {
          ...request,
          id: 'shop.8',
          proposer: 'agent',
          tainted: true,
          reasons: ['tainted', 'high_impact'],
          note: 'a note',
          askedAt: toIso(4),
          expiresAt: toIso(34),
        },
      ],
      pause: { by: 'ops', reason: 'work', until: toIso(9) },
      hold,
    });
    expect(serviceStatusSchema.parse(status)).toEqual(status);
    expect(buildServiceStatus('shop', harness.state, toTime(9)).pause).toBeNull();
  });

  it.each([
    [
      'shadow mode',
      createHarness({ policy: { mode: 'shadow' } }).observe(1, deployRelease('v1', 0)),
      { mode: 'shadow', unconfirmed: null, soakEnds: null },
    ],
    ['a soak', createCandidate(), { soakEnds: toIso(10), hold: null }],
    [
      'a suppressed alarm at zero tasks',
      createHarness().observe(1, { desired: 0, ...fireAlarm(0, { suppressed: true }) }),
      { dormant: true, alarms: [{ silenced: true }] },
    ],
    [
      'a muted alarm',
      createHarness().observe(1, { ...fireAlarm(0), details: { muted: ['5xx'] } }),
      { alarms: [{ silenced: true }], incident: { pagedAt: null } },
    ],
    ['a rollback', createFailingCandidate().observe(4, deployRelease('v1', 4)), { rolledBackFrom: 'v2' }],
    ['an escalation', createFailingService({ restart: 'never' }), { incident: { escalated: 'unsupported' } }],
    [
      'no hold on a restart',
      createFailingService(APPROVAL_POLICY).runStep(2, holdForMigration),
      { waiting: [{ holds: [] }] },
    ],
    [
      'a diagnosis',
      createFailingService().runStep(2, storeSampleDiagnosis()),
      { diagnosis: { by: 'patterns', summary: '[redacted:internal] is down' } },
    ],
    [
      'an unobserved service',
      createHarness({ isNew: true }).observe(0, { alarms: [] }),
      {
        problem: expect.stringContaining('5xx'),
        release: null,
        dormant: false,
        confirmed: null,
        standing: 'available',
        unconfirmed: expect.any(String),
      },
    ],
  ])('reports %s', (_, harness, expected) => {
    expect(serviceStatusSchema.parse(getStatus(harness))).toMatchObject(expected);
  });

  it.each([
    [{}, undefined],
    [{ observationError: { cause: 'a' } }, 'a'],
    [{ apiError: { cause: 'b' } }, 'b'],
  ])('without a policy, reports %j as problem %s', (fields, problem) => {
    expect(buildServiceStatus('shop', { ...createInitialState(), ...fields }, 0)).toEqual(
      problem && {
        name: 'shop',
        problem,
        mode: 'enforce',
        release: null,
        dormant: false,
        confirmed: null,
        standing: 'available',
        unconfirmed: null,
        soakEnds: null,
        rolledBackFrom: null,
        alarms: [],
        budget: null,
        incident: null,
        action: null,
        diagnosis: null,
        waiting: [],
        pause: null,
        hold: null,
      },
    );
  });
});

describe('buildFleetStatus', () => {
  it('reports the pause and the storms', () => {
    const pause = { by: 'ops', reason: 'work', until: null };
    const fleet = buildFleetStatus({ pause, storms: [{ action: 'restart', since: toTime(1), wave: [] }] }, toTime(2));
    const status = { at: 'now', caller: { name: 'ops', role: null }, fleet, services: [] };
    expect(fleet).toEqual({ pause, storms: [{ action: 'restart', since: toIso(1) }] });
    expect(statusSchema.parse(status)).toEqual(status);
  });
});
