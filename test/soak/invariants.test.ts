import { describe, expect, it } from 'vitest';
import { bundleSoak } from './bundle.ts';

it('holds the invariants in 1,000 generated scenarios', { timeout: 300_000 }, async () => {
  const { failure, actions, pages } = await (await bundleSoak('unmodified'))({ seed: 1, numRuns: 1000 });
  expect(failure).toBeNull();
  expect(Math.min(actions, pages)).toBeGreaterThan(500);
});

/** Returns the edit that disables the rule `ruleName`. */
const buildRuleEdit = (ruleName) => [
  'lib/core/decision/decide.ts',
  'if (!rule.applies(',
  `if (rule.name === '${ruleName}' || !rule.applies(`,
];

describe('the invariant checker detects an injected bug', () => {
  it.each([
    ['P1', 'an unsupported action is not denied', [buildRuleEdit('unsupported')]],
    ['P2', 'taint is ignored', [buildRuleEdit('tainted')]],
    [
      'P2',
      "an agent's approval request blocks the playbook",
      [['lib/core/reconcile/approval-requests.ts', '!isTainted(proposer));', 'true);']],
    ],
    [
      'P3',
      'a restart is not counted',
      [['lib/core/reconcile/proposals.ts', "if (action === 'restart') state.restartTimes =", 'void']],
    ],
    ['P6', 'no version condition', [['lib/sim/store.ts', '?? 0) !== expectedVersion', '?? 0) < 0']]],
    [
      'P4',
      'the previous release replaces the confirmed release',
      [
        [
          'lib/core/reconcile/live-release.ts',
          '  state.live = live;',
          'state.live = live; if (previous && !isSameRelease && state.confirmed[0]) state.confirmed[0].release = previous.release;',
        ],
      ],
    ],
    ['P4', 'no soak', [['lib/core/health/health.ts', 'healthySince + getSoakMs(state, policy)', 'healthySince']]],
    [
      'P5',
      'act before commit',
      [
        [
          'lib/sim/store.ts',
          '    if (writes.some(',
          'if (actionRequest) this.actionRequests.set(actionRequest.id, { actionRequest }); if (writes.some(',
        ],
        [
          'lib/healing/gate/commit.ts',
          '  const writes =',
          'if (actionRequest) await startExecutor(ports, actionRequest.id); const writes =',
        ],
      ],
    ],
    [
      'P5',
      'a call with an unknown result is repeated',
      [
        [
          'lib/healing/executor/executor.ts',
          'return await prepared.send();',
          'return await prepared.send().catch(() => prepared.send());',
        ],
      ],
    ],
    [
      'P5',
      'an action request never expires',
      [['lib/healing/executor/executor.ts', 'request.expiresAt - CALL_MARGIN_MS', 'Infinity']],
    ],
    ['P6', 'records bypass the encoder', [['lib/core/ledger/chain.ts', '= encodeLine(', '= JSON.stringify(']]],
    ['P6', 'the archive never catches up', [['lib/healing/gate/outbox.ts', 'last > archived ?', 'false ?']]],
    [
      'P7',
      'a corrupt state is parsed as the initial state',
      [
        [
          'lib/core/model/deserialize.ts',
          'text === undefined\n    ? createInitialState()',
          "text === undefined || text === '{' ? createInitialState()",
        ],
      ],
    ],
    ['P4', 'a hold is ignored', [buildRuleEdit('rollback_held')]],
    [
      'P8',
      'the page deadline never passes',
      [['lib/core/reconcile/page-timing.ts', 'getDeadlineStart(incident) + PAGE_DEADLINE_MS', 'Infinity']],
    ],
    [
      'P8',
      'an escalation repeats',
      [
        [
          'lib/core/reconcile/page-timing.ts',
          "createPage('reminder', page.at + DAY_MS)",
          "createPage('reminder', page.at + MINUTE_MS)",
        ],
      ],
    ],
  ])('%s: %s', { timeout: 300_000 }, async (only, title, edits) => {
    const soak = await bundleSoak(title.replace(/\W+/g, '-'), edits);
    const { failure } = await soak({ seed: 1, numRuns: 1000, only, shrink: false });
    expect(failure).toMatch(new RegExp(`^${only} .*healgate simulate`, 's'));
  });
});
