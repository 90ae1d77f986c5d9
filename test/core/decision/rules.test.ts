import { describe, expect, it } from 'vitest';
import { decide } from '../../../lib/core/decision/decide.ts';
import { POLICY_RULES, RULES, STATE_RULES, TRANSIENT_DENIAL_RULES } from '../../../lib/core/decision/rules.ts';
import { REASONS } from '../../../lib/messages/rule-reasons.ts';

const facts = {
  live: 'v3',
  confirmed: 'v1',
  restartsUsed: 1,
  restartBudget: 2,
  proposer: { name: 'triage', role: 'triage' },
  inScope: true,
  permissions: { restart: 'auto', rollback: 'auto' },
  unattended: [],
  approved: false,
  paused: false,
  suppressed: false,
  trouble: true,
  action: 'none',
  externalRollout: false,
  escalated: false,
  unavailable: false,
  imageMoved: false,
  stale: false,
  rollbackHeld: false,
  alarmPredatesRelease: false,
  storm: false,
  previousConfirmed: null,
  targetSuspect: false,
};
const restart = { action: 'restart', target: 'v3' };
const rollback = { action: 'rollback', target: 'v1' };
const createProposerFacts = (role) => ({ proposer: { name: 'someone', role } });
const formatDecision = (request, overrides) => {
  const { decision, rule } = decide(request, { ...facts, ...overrides }, RULES);
  return rule ? `${decision} ${rule}` : decision;
};

const CASES = [
  ['a restart of the live release', restart, {}, 'allow'],
  ['a rollback to the confirmed release', rollback, {}, 'allow'],
  ['a malformed proposal', { action: null, target: null }, {}, 'deny schema'],
  ['an unlisted action', { action: 'shell', target: null }, {}, 'deny action_not_allowed'],
  ['an action in another letter case', { action: 'Restart', target: 'v3' }, {}, 'deny action_not_allowed'],
  ['a viewer', restart, createProposerFacts('viewer'), 'deny role'],
  ['a deployer', rollback, createProposerFacts('deployer'), 'deny role'],
  ['no role, before scope', restart, { ...createProposerFacts(null), inScope: false }, 'deny role'],
  ['another service', restart, { inScope: false }, 'deny scope'],
  ['a restart under `never`', restart, { permissions: { restart: 'never', rollback: 'auto' } }, 'deny unsupported'],
  ['a rollback under `restart: never`', rollback, { permissions: { restart: 'never', rollback: 'auto' } }, 'allow'],
  ['a pause, even for an operator', restart, { ...createProposerFacts('operator'), paused: true }, 'deny paused'],
  ['silenced alarms', restart, { suppressed: true }, 'deny suppressed'],
  ['silenced alarms, for an operator', restart, { ...createProposerFacts('operator'), suppressed: true }, 'allow'],
  ['a healthy service', restart, { trouble: false }, 'deny no_incident'],
  ['a healthy service, for an operator', restart, { ...createProposerFacts('operator'), trouble: false }, 'allow'],
  ['an action in flight', restart, { ...createProposerFacts('operator'), action: 'in_flight' }, 'deny busy'],
  ['an action being verified', rollback, { action: 'verifying' }, 'deny busy'],
  [
    'an action being verified, for an operator',
    restart,
    { ...createProposerFacts('operator'), action: 'verifying' },
    'allow',
  ],
  ["a restart in someone else's rollout", restart, { externalRollout: true }, 'deny busy'],
  ['a rollback of its failing candidate', rollback, { externalRollout: true }, 'allow'],
  [
    'a rollback of its healthy candidate',
    rollback,
    { ...createProposerFacts('operator'), externalRollout: true, trouble: false },
    'deny busy',
  ],
  [
    'a rollback while they redeploy the confirmed release',
    rollback,
    { externalRollout: true, live: 'v1' },
    'deny busy',
  ],
  ['an escalated incident', restart, { escalated: true }, 'deny escalated'],
  ['an escalated incident, approved', restart, { escalated: true, approved: true }, 'allow'],
  ['an escalated incident, for an operator', restart, { ...createProposerFacts('operator'), escalated: true }, 'allow'],
  [
    'an escalated incident, with an approval reason',
    restart,
    { ...createProposerFacts('agent'), escalated: true },
    'confirm tainted',
  ],
  ['an escalated incident, before its budget', restart, { escalated: true, restartsUsed: 2 }, 'deny escalated'],
  ['a restart of another release', { action: 'restart', target: 'v2' }, {}, 'deny restart_target'],
  ['an exhausted budget', restart, { restartsUsed: 2 }, 'deny restart_budget'],
  ['a rollback on an exhausted budget', rollback, { restartsUsed: 2 }, 'allow'],
  ['a rollback to the previous release', { action: 'rollback', target: 'v2' }, {}, 'deny rollback_target'],
  [
    'a rollback with nothing confirmed',
    { action: 'rollback', target: null },
    { confirmed: null },
    'deny rollback_target',
  ],
  ['a rollback to the live release', rollback, { live: 'v1' }, 'deny already_live'],
  ['a rollback to a deregistered release', rollback, { unavailable: true }, 'deny target_unavailable'],
  ['a restart of a deregistered release', restart, { confirmed: 'v3', unavailable: true }, 'deny target_unavailable'],
  ['a restart with a deregistered rollback target', restart, { unavailable: true, imageMoved: true }, 'allow'],
  ['an agent', restart, createProposerFacts('agent'), 'confirm tainted'],
  ['the advisor', restart, { ...createProposerFacts('advisor'), unattended: ['rollback'] }, 'confirm tainted'],
  [
    'the advisor, where the policy trusts it',
    restart,
    { ...createProposerFacts('advisor'), unattended: ['restart'] },
    'allow',
  ],
  ['a `confirm` policy', rollback, { permissions: { restart: 'auto', rollback: 'confirm' } }, 'confirm high_impact'],
  ['a held rollback', rollback, { rollbackHeld: true }, 'confirm rollback_held'],
  ['a failure that predates the release', rollback, { alarmPredatesRelease: true }, 'confirm predates_release'],
  ['an old release', rollback, { stale: true }, 'confirm stale_rollback'],
  [
    'a restart, with rollback-only reasons',
    restart,
    { rollbackHeld: true, alarmPredatesRelease: true, stale: true },
    'allow',
  ],
  ['a moved tag', rollback, { imageMoved: true }, 'confirm image_moved'],
  ['a restart onto a moved tag', restart, { confirmed: 'v3', imageMoved: true }, 'confirm image_moved'],
  ['a rollback to a suspect release', rollback, { targetSuspect: true }, 'confirm target_suspect'],
  ['a restart with a suspect rollback target', restart, { targetSuspect: true }, 'allow'],
  [
    'a rollback within rollbackWindow',
    rollback,
    { confirmed: 'v3', previousConfirmed: 'v1' },
    'confirm confirmed_release',
  ],
  ['a rollback after rollbackWindow', rollback, { confirmed: 'v3' }, 'deny rollback_target'],
  [
    'a rollback to an unavailable previous release',
    rollback,
    { confirmed: 'v3', previousConfirmed: 'v1', unavailable: true },
    'deny target_unavailable',
  ],
  ['a restart within rollbackWindow', restart, { confirmed: 'v3', previousConfirmed: 'v1' }, 'allow'],
  ['a storm', restart, { storm: true }, 'confirm storm'],
];

describe('RULES', () => {
  it.each(CASES)('decide %s', (_, request, overrides, expected) => {
    expect(formatDecision(request, overrides)).toBe(expected);
  });

  it('are all covered by CASES, and ordered as REASONS', () => {
    const decided = new Set(CASES.map(([, , , expected]) => expected.split(' ')[1]));
    expect(RULES.filter(({ name }) => !decided.has(name))).toEqual([]);
    expect(RULES.map(({ name }) => name)).toEqual(Object.keys(REASONS));
  });

  it('declare their fact level and result', () => {
    const joinNames = (rules) => rules.map(({ name }) => name).join(' ');
    const getNamesAtLevel = (level) => joinNames(RULES.filter(({ needs }) => needs === level));
    expect(joinNames(STATE_RULES)).toBe('schema action_not_allowed restart_target restart_budget rollback_target');
    expect(getNamesAtLevel('policy')).toBe('role scope unsupported tainted high_impact');
    expect(POLICY_RULES).toHaveLength(10);
    expect(RULES.filter((rule) => !POLICY_RULES.includes(rule)).map(({ needs }) => needs)).toEqual(
      Array(14).fill('cloud'),
    );
    expect(joinNames(RULES.filter(({ result }) => result === 'confirm'))).toBe(
      'tainted high_impact rollback_held predates_release target_suspect confirmed_release stale_rollback image_moved storm',
    );
    expect(TRANSIENT_DENIAL_RULES).toEqual(['paused', 'suppressed', 'busy']);
  });

  it('default to the level of the facts, without restart_target', () => {
    const state = { live: 'v3', confirmed: 'v1', restartsUsed: 0, restartBudget: 1 };
    const request = { action: 'restart', target: null };
    expect(decide(request, state)).toEqual({ decision: 'allow', rule: null });
    expect(decide(request, { ...state, restartsUsed: Number.NaN }).rule).toBe('restart_budget');
    expect(decide(request, { ...facts, ...createProposerFacts('agent'), paused: true }).rule).toBe('tainted');
  });

  it('list every approval reason', () => {
    const { reasons } = decide(
      rollback,
      { ...facts, ...createProposerFacts('agent'), stale: true, storm: true },
      RULES,
    );
    expect(reasons).toEqual(['tainted', 'stale_rollback', 'storm']);
  });
});
