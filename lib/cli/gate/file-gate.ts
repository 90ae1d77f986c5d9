// Decides proposals line by line, and carries `restartsUsed` from one line to the next.

import { encodeLine } from '../../common/escape.ts';
import { type JsonResult, parseBoundedJson } from '../../common/json.ts';
import { type Decision, decide } from '../../core/decision/decide.ts';
import type { PolicyFacts, StateFacts } from '../../core/decision/facts.ts';
import { POLICY_RULES, type Rule, STATE_RULES, withoutRestartTarget } from '../../core/decision/rules.ts';
import { type ParsedProposal, toParsedProposal } from '../../core/model/proposal.ts';
import { isInScope } from '../../core/model/proposer.ts';
import type { Line } from '../../files/lines.ts';
import { echoProposal } from './echo.ts';
import type { PolicyFile } from './files.ts';

const BLANK_LINE_PATTERN = /^\p{White_Space}*$/u;

export interface FileGateOptions {
  readonly policy?: PolicyFile | undefined;
  readonly restartTarget?: boolean | undefined;
  /** Called for each line that exceeds a limit. */
  readonly warn: (message: string) => void;
}

function buildPolicyFacts(state: StateFacts, policy: PolicyFile, { source, service }: ParsedProposal): PolicyFacts {
  const name = source ?? '';
  const proposer = { name, role: null, ...(Object.hasOwn(policy.proposers, name) && policy.proposers[name]) };
  const { live, confirmed, restartsUsed, restartBudget } = state;
  const inScope = isInScope(proposer, service);
  return { live, confirmed, restartsUsed, restartBudget, proposer, inScope, permissions: policy, unattended: [] };
}

export class FileGate {
  readonly counts: Record<Decision['decision'], number> = { allow: 0, deny: 0, confirm: 0 };
  readonly #options: FileGateOptions;
  readonly #decide: (proposal: ParsedProposal) => Decision;
  #state: StateFacts;
  #lineNumber = 0;

  constructor(state: StateFacts, options: FileGateOptions) {
    const { policy, restartTarget } = options;
    const selectRules = <Facts>(rules: readonly Rule<Facts>[]): readonly Rule<Facts>[] =>
      restartTarget ? rules : withoutRestartTarget(rules);
    const [stateRules, policyRules] = [selectRules(STATE_RULES), selectRules(POLICY_RULES)];
    this.#state = state;
    this.#options = options;
    this.#decide = policy
      ? (proposal) => decide(proposal, buildPolicyFacts(this.#state, policy, proposal), policyRules)
      : (proposal) => decide(proposal, this.#state, stateRules);
  }

  /** Returns the output line with its newline, or an empty string if `line` is blank. */
  decideLine(line: Line): string {
    this.#lineNumber += 1;
    const text = typeof line === 'string' ? line : '';
    if (typeof line === 'string' && BLANK_LINE_PATTERN.test(line)) return '';
    const { value, limit }: JsonResult =
      typeof line === 'string' ? parseBoundedJson(line) : { value: undefined, ...line };
    const cause = limit ?? (value === undefined && text.includes('\r') && 'holds a bare CR: end lines with LF or CRLF');
    if (cause) this.#options.warn(`line ${this.#lineNumber} ${cause}`);

    const proposal = toParsedProposal(value, this.#options.policy !== undefined);
    const outcome = this.#decide(proposal);
    const { decision, rule } = outcome;
    this.counts[decision] += 1;
    if (decision === 'allow' && proposal.action === 'restart')
      this.#state = { ...this.#state, restartsUsed: this.#state.restartsUsed + 1 };

    // Keys are in alphabetical order. Every value from the proposal is already JSON-encoded.
    const reasons = outcome.decision === 'confirm' ? `,"reasons":${encodeLine(outcome.reasons)}` : '';
    const ruleFields = rule === null ? '' : `${reasons},"rule":"${rule}"`;
    const target =
      decision !== 'deny' && proposal.action === 'rollback' ? `,"target":${encodeLine(proposal.target)}` : '';
    const leadingFields = `"action":${echoProposal(text, value, 'action')},"decision":"${decision}","line":${this.#lineNumber}`;
    return `{${leadingFields},"note":${echoProposal(text, value, 'note')}${ruleFields},"source":${echoProposal(text, value, 'source')}${target}}\n`;
  }

  formatSummary(): string {
    const { allow, deny, confirm } = this.counts;
    const confirmed = this.#options.policy ? ` confirm=${confirm}` : '';
    return `gate: proposals=${allow + deny + confirm} allowed=${allow} denied=${deny}${confirmed}`;
  }
}
