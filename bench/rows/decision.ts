// One decision, from a line of JSON to its outcome, against the same four rules in Cedar.

import { preparsePolicySet, statefulIsAuthorized } from '@cedar-policy/cedar-wasm/nodejs';
import { evaluateRules, RULES_VERSION } from '../../lib/core/decision/evaluate.ts';
import { RULES } from '../../lib/core/decision/rules.ts';
import { decisionFactsSchema } from '../../lib/core/model/decision-facts.ts';
import { serviceSchema } from '../../lib/core/model/policy.ts';
import { parseProposal } from '../../lib/core/model/proposal.ts';
import { TRIAGE } from '../../lib/core/model/proposer.ts';
import { decide, type StateFacts } from '../../lib/core-exports.ts';
import { generateProposals } from '../inputs/proposals.ts';
import { measurePair, startCpuTimer } from '../measure.ts';
import type { BenchmarkOptions, Row } from '../row.ts';

const TARGET_SPEEDUP = 30;
const LINE_COUNT = 2000;
const SAMPLE_MICROSECONDS = 400_000;

const FORBID_POLICIES = {
  schema: 'forbid (principal, action, resource) unless { context.wellFormed };',
  action_not_allowed:
    'forbid (principal, action, resource) unless { action in [Action::"restart", Action::"rollback"] };',
  restart_budget:
    'forbid (principal, action == Action::"restart", resource) unless { context.restartsUsed < context.restartBudget };',
  rollback_target:
    'forbid (principal, action == Action::"rollback", resource) unless { context.target == context.confirmed };',
};
const RULE_ORDER = Object.keys(FORBID_POLICIES);

interface DecisionCase {
  readonly line: string;
  readonly state: StateFacts & { readonly confirmed: string };
}

type Decider = (decisionCase: DecisionCase) => { readonly decision: string };

function parseJsonOrEmpty(line: string): { source?: string; action?: string; target?: string } {
  try {
    return JSON.parse(line);
  } catch {
    return {};
  }
}

/** Cedar returns every `forbid` that applies. The gate's rule is the first of them. */
function decideWithCedar({ line, state: { confirmed, restartsUsed, restartBudget } }: DecisionCase) {
  const { source, action, target = '' } = parseJsonOrEmpty(line);
  const wellFormed = typeof source === 'string' && typeof action === 'string';
  const result = statefulIsAuthorized({
    principal: { type: 'Proposer', id: source ?? '' },
    action: { type: 'Action', id: action ?? '' },
    resource: { type: 'Service', id: 'checkout' },
    context: { wellFormed, target, confirmed, restartsUsed, restartBudget },
    preparsedPolicySetId: 'gate',
    entities: [],
  });
  if (result.type === 'failure') throw new Error(`Cedar failed on ${line}: ${result.errors[0]?.message}`);
  const { response } = result;
  const rule = RULE_ORDER.find((name) => response.diagnostics.reason.includes(name)) ?? null;
  return { decision: response.decision, rule };
}

const decideWithFileRules = ({ line, state }: DecisionCase) => decide(parseProposal(line), state);

/** Evaluates proposals as triage's during an incident, so that a valid one is checked against every rule. */
function createAllRulesDecider(): Decider {
  const now = Date.now();
  const policy = serviceSchema.parse({ ecs: { cluster: 'main', service: 'checkout' } });
  const facts = decisionFactsSchema.parse({
    live: 'v3',
    confirmed: 'v1',
    standing: 'available',
    lastLiveAt: now,
    obstacle: null,
    firing: ['errors'],
    trouble: true,
    suppressed: false,
    predates: false,
    paused: false,
    escalated: false,
    rollbackHeld: false,
    othersRollout: false,
    action: 'none',
    restarts: [now],
    storm: { latched: false, recent: [now] },
  });
  return ({ line }) => {
    const proposal = parseProposal(line, { strict: true });
    const { action, target } = proposal;
    const request = { action, target: target ?? facts.live };
    return evaluateRules(
      {
        service: 'checkout',
        request,
        proposer: TRIAGE,
        approved: null,
        facts,
        now,
        rulesVersion: RULES_VERSION,
      },
      policy,
    );
  };
}

function checkAgreement(cases: readonly DecisionCase[]): void {
  const unusedRules = new Set([null, ...RULE_ORDER]);
  for (const decisionCase of cases) {
    const [subject, baseline] = [decideWithFileRules(decisionCase), decideWithCedar(decisionCase)];
    if (subject.decision !== baseline.decision || subject.rule !== baseline.rule)
      throw new Error(
        `The gate returned ${JSON.stringify(subject)} and Cedar ${JSON.stringify(baseline)} for ${decisionCase.line}`,
      );
    unusedRules.delete(subject.rule);
  }
  if (unusedRules.size > 0)
    throw new Error(`No proposal was decided by rule ${[...unusedRules].map(String).join(', ')}`);
}

/** CPU microseconds for each decision, over whole passes through the cases. */
function measureMicroseconds(decider: Decider, cases: readonly DecisionCase[]): number {
  const getElapsedMicroseconds = startCpuTimer();
  for (let passCount = 1; ; passCount++) {
    if (!cases.map(decider).some(({ decision }) => decision === 'allow'))
      throw new Error(`None of ${cases.length} proposals was allowed.`);
    const microseconds = getElapsedMicroseconds();
    if (microseconds >= SAMPLE_MICROSECONDS) return microseconds / passCount / cases.length;
  }
}

async function compareWithCedar(decider: Decider, cases: readonly DecisionCase[]) {
  // Warms up both, so that neither measurement includes JIT compilation.
  for (const candidate of [decider, decideWithCedar]) measureMicroseconds(candidate, cases);
  const { subject, baseline, ratio } = await measurePair(
    () => measureMicroseconds(decider, cases),
    () => measureMicroseconds(decideWithCedar, cases),
  );
  return {
    speedup: 1 / ratio,
    figure: `${(1 / ratio).toFixed(0)}x faster (${subject.toFixed(1)} µs against ${baseline.toFixed(0)} µs)`,
  };
}

export async function measureRows({ seed }: BenchmarkOptions): Promise<Row[]> {
  const staticPolicies = { ...FORBID_POLICIES, otherwise: 'permit (principal, action, resource);' };
  const parseResult = preparsePolicySet('gate', { staticPolicies });
  if (parseResult.type === 'failure') throw new Error(`Cedar rejected the policy: ${parseResult.errors[0]?.message}`);
  const cases = [...generateProposals(LINE_COUNT, seed)].map((line, index) => ({
    line,
    state: { live: 'v3', confirmed: 'v1', restartsUsed: index % 3, restartBudget: 2 },
  }));
  checkAgreement(cases);
  const fileRulesResult = await compareWithCedar(decideWithFileRules, cases);
  const allRulesResult = await compareWithCedar(createAllRulesDecider(), cases);
  return [
    {
      workload: 'One decision with parsing, the four file rules',
      against: 'the same rules in cedar-wasm, preparsed',
      target: `at least ${TARGET_SPEEDUP}x faster`,
      figure: fileRulesResult.figure,
      isMet: fileRulesResult.speedup >= TARGET_SPEEDUP,
    },
    {
      workload: `One decision with parsing, all ${RULES.length} rules`,
      against: 'only the four file rules in cedar-wasm',
      target: 'none',
      figure: allRulesResult.figure,
      isMet: null,
    },
  ];
}
