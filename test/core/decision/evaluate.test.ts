import { describe, expect, it } from 'vitest';
import { evaluateRules, RULES_VERSION } from '../../../lib/core/decision/evaluate.ts';
import { TRIAGE } from '../../../lib/core/model/proposer.ts';
import { createPolicy, LAMBDA_POLICY, toTime } from '../reconcile/reconcile-harness.ts';
import { createFailingCandidate } from '../reconcile/release-fixtures.ts';

const NOW = toTime(0);
const { facts: BASE_FACTS } = createFailingCandidate().getEvents('decision')[0];
const RESTART = { action: 'restart', target: 'v2' };
const createProposerInput = (role, overrides = {}) => ({ proposer: { name: 'a', role, ...overrides } });
const createStormFacts = (minutes, latched = false) => ({
  storm: { services: 2, window: '10m', latched, recent: minutes.map(toTime) },
});
const createPreviousFacts = (liveAgeMs) => ({ confirmed: 'v2', previous: { release: 'v1', liveAgeMs } });

describe('evaluateRules', () => {
  it.each([
    [{}, {}, {}, 'allow', null, []],
    [{}, { previous: undefined, suspect: undefined }, {}, 'allow', null, []],
    [createProposerInput('agent', { services: ['bank'] }), {}, {}, 'deny', 'scope', []],
    [{}, { obstacle: 'weighted' }, {}, 'deny', 'unsupported', []],
    [{ request: RESTART }, { obstacle: 'controller' }, {}, 'deny', 'unsupported', []],
    [{ request: RESTART }, {}, LAMBDA_POLICY, 'deny', 'unsupported', []],
    [{ request: RESTART }, { restarts: [toTime(-1439.99)] }, { restartBudget: 1 }, 'deny', 'restart_budget', []],
    [{ request: RESTART }, { restarts: [toTime(-1440)] }, { restartBudget: 1 }, 'allow', null, []],
    [createProposerInput('advisor'), {}, { advisor: { unattended: ['rollback'] } }, 'allow', null, []],
    [createProposerInput('agent'), {}, { advisor: { unattended: ['rollback'] } }, 'confirm', 'tainted', ['tainted']],
    [{}, { standing: 'image_gone' }, {}, 'deny', 'target_unavailable', []],
    [{}, { standing: 'image_moved' }, {}, 'confirm', 'image_moved', ['image_moved']],
    [{}, { lastLiveAt: null }, {}, 'allow', null, []],
    [
      {},
      createPreviousFacts(3_599_999),
      { rollbackWindow: '1h' },
      'confirm',
      'confirmed_release',
      ['confirmed_release'],
    ],
    [{}, createPreviousFacts(3_600_000), { rollbackWindow: '1h' }, 'deny', 'rollback_target', []],
    [{}, createStormFacts([-9.99, 0]), {}, 'confirm', 'storm', ['storm']],
    [{}, createStormFacts([-10, 0]), {}, 'allow', null, []],
    [{}, createStormFacts([], true), {}, 'confirm', 'storm', ['storm']],
    [{}, { escalated: true }, {}, 'deny', 'escalated', []],
    [{ approved: [] }, { escalated: true }, {}, 'allow', null, []],
    [{ approved: ['target_suspect'] }, { suspect: true }, {}, 'allow', null, ['target_suspect']],
    [
      { approved: ['target_suspect'] },
      { suspect: true, rollbackHeld: true },
      {},
      'confirm',
      'rollback_held',
      ['rollback_held', 'target_suspect'],
    ],
    [createProposerInput('operator'), { suspect: true }, {}, 'allow', null, ['target_suspect']],
    [createProposerInput('operator'), { rollbackHeld: true }, {}, 'confirm', 'rollback_held', ['rollback_held']],
    [
      { ...createProposerInput('operator'), rulesVersion: 1 },
      { rollbackHeld: true },
      {},
      'allow',
      null,
      ['rollback_held'],
    ],
  ])('decides input %j, facts %j and policy %j as %s %s', (input, facts, policy, decision, rule, reasons) => {
    const defaults = {
      service: 'shop',
      request: { action: 'rollback', target: 'v1' },
      proposer: TRIAGE,
      approved: null,
      now: NOW,
      rulesVersion: RULES_VERSION,
    };
    expect(evaluateRules({ ...defaults, ...input, facts: { ...BASE_FACTS, ...facts } }, createPolicy(policy))).toEqual({
      decision,
      rule,
      reasons,
    });
  });
});
