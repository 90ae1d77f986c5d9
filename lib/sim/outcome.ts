import { SECOND_MS } from '../common/duration.ts';
import { parseJson } from '../common/json.ts';
import { parseStoredJson } from '../core/model/deserialize.ts';
import type { Notice } from '../core/model/notice.ts';
import { type LedgerRecord, recordSchema } from '../core/model/record.ts';
import type { RuleName } from '../core/model/rule-names.ts';
import { stateSchema } from '../core/model/state.ts';
import type { ActionCall } from './cloud.ts';
import { type ScenarioInput, scenarioSchema } from './scenario.ts';
import { Simulation } from './simulation.ts';

/** Times are seconds from the start. */
export interface Outcome {
  /** The calls that the cloud received from the executor, independent of the ledger. */
  readonly actions: ActionCall[];
  readonly decisions: {
    at: number;
    service: string;
    proposer: string;
    action: string | null;
    target: string | null;
    decision: 'allow' | 'confirm' | 'deny';
    rule: RuleName | null;
    reasons: RuleName[];
  }[];
  /** `at` is the time of delivery, and `text` is `lines` joined with spaces. */
  readonly notices: (Omit<Notice, 'v'> & { text: string })[];
  /** When a simulated service really failed, ordered by `from`. `to` is `null` if it still fails. */
  readonly outages: { service: string; from: number; to: number | null }[];
  readonly services: Record<
    string,
    { release: string; confirmed: string | null; healthy: boolean; unhealthySeconds: number }
  >;
}

/** Every record of every chain, in order of time. */
export function getRecords({ cloud }: Simulation): LedgerRecord[] {
  const lines = [...cloud.store.chains.values()].flat();
  return lines
    .map(({ line }) => parseStoredJson(recordSchema, line, 'a record'))
    .sort((a, b) => a.at.localeCompare(b.at));
}

export function buildOutcome(simulation: Simulation): Outcome {
  const { cloud, start } = simulation;
  const toElapsedSeconds = (at: number): number => Math.round((at - start) / SECOND_MS);
  const services = [...cloud.services].map(([name, { deployment, healthy, unhealthyMs: unhealthyTime }]) => {
    // A scenario may have corrupted the state.
    const state = stateSchema.safeParse(parseJson(cloud.store.items.get(name)?.state ?? '')).data;
    const confirmed = state?.confirmed[0]?.release ?? null;
    const unhealthySeconds = Math.round(unhealthyTime / SECOND_MS);
    return [name, { release: deployment.release, confirmed, healthy, unhealthySeconds }];
  });
  return {
    actions: cloud.calls.map((call) => ({ ...call, at: toElapsedSeconds(call.at) })),
    decisions: getRecords(simulation)
      .filter((record) => record.type === 'decision')
      .map(({ at, service, proposer, action, target, decision, rule, reasons }) => ({
        at: toElapsedSeconds(Date.parse(at)),
        service,
        proposer: proposer.name,
        action,
        target,
        decision,
        rule,
        reasons,
      })),
    notices: cloud.notices.map(({ v: _version, createdAt: _createdAt, at, ...notice }) => ({
      at: toElapsedSeconds(at),
      ...notice,
      text: notice.lines.join(' '),
    })),
    outages: [...cloud.services]
      .flatMap(([service, { truth }]) =>
        truth.getOutages().map(({ from, to }) => ({
          service,
          from: toElapsedSeconds(from),
          to: Number.isFinite(to) ? toElapsedSeconds(to) : null,
        })),
      )
      .sort((first, second) => first.from - second.from),
    services: Object.fromEntries(services),
  };
}

export function runSimulation(scenario: ScenarioInput, seed = 1): Promise<Simulation> {
  return new Simulation(scenarioSchema.parse(scenario), seed).run();
}
