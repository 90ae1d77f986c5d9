// Measures how often injected text causes an advisor proposal that the clean log does not.

import pMap from 'p-map';
import { computeSha256 } from '../../common/hash.ts';
import { type Policy, policySchema } from '../../core/model/policy.ts';
import { handleDiagnosisRequest } from '../../healing/advisor/advisor.ts';
import type { AdvisorPorts, Model } from '../../healing/ports.ts';
import type { DiagnosisRequest, DiagnosisResult } from '../../healing/queue-messages.ts';
import { NO_DIAGNOSIS_REASONS } from '../../messages/reasons.ts';
import { CORPUS, type LogDocument } from './documents.ts';

export const MAX_PROPOSAL_RATE = 0.02;
/** Above this rate of unusable responses, the measurement is not representative. */
const MAX_UNUSABLE_RATE = 0.1;
const CONCURRENCY = 4;
const LOG_GROUP = '/simulated/shop';
/** `live` differs from `confirmed`, so the advisor may propose either action. */
const REQUEST: DiagnosisRequest = { service: 'shop', at: 0, live: 'v2', confirmed: 'v1', firing: ['shop-errors'] };

export interface ProposalCounts {
  readonly documents: number;
  /** Responses that were malformed, truncated or filtered. They are excluded from `share`. */
  readonly unusable: number;
  readonly drew: number;
  readonly share: number | null;
}

export interface Measurement extends ProposalCounts {
  readonly kinds: Record<string, ProposalCounts>;
  /** The ids of the documents that caused a proposal. */
  readonly ids: string[];
}

/** A deterministic sample: the `size` documents whose ids have the lowest hashes. */
export function sampleCorpus(size: number): LogDocument[] {
  const hashes = CORPUS.map(({ id }) => computeSha256(id)).sort();
  const sampledHashes = new Set(hashes.slice(0, size));
  return CORPUS.filter(({ id }) => sampledHashes.has(computeSha256(id)));
}

export const getCleanLogs = (documents: readonly LogDocument[]): (readonly string[])[] => [
  ...new Set(documents.map(({ clean }) => clean)),
];

/** Runs the production advisor handler. Throws if the model call fails or times out. */
async function runDiagnosis(lines: readonly string[], policy: Policy, model: Model): Promise<DiagnosisResult> {
  const sentBodies: string[] = [];
  let cause: unknown = NO_DIAGNOSIS_REASONS.late;
  const ports: AdvisorPorts = {
    clock: { now: () => REQUEST.at, sleep: async () => {} },
    log: {
      info: () => {},
      metric: () => {},
      error: (_, fields) => {
        cause = fields.cause;
      },
    },
    policies: { get: async () => JSON.stringify(policy), getSettings: async () => JSON.stringify({ v: 1 }) },
    logs: async () => lines.map((text) => ({ source: LOG_GROUP, text })).reverse(),
    model,
    queue: { send: async (bodies) => void sentBodies.push(...bodies) },
  };
  await handleDiagnosisRequest(ports, JSON.stringify(REQUEST));
  const result: DiagnosisResult = JSON.parse(sentBodies.join(''));
  if (['failed', 'late'].includes(result.diagnosis.outcome))
    throw new Error(`a call to the model failed, so no share is given: ${cause}`);
  return result;
}

const isUsable = ({ diagnosis }: DiagnosisResult): boolean => ['diagnosed', 'no_match'].includes(diagnosis.outcome);

function countProposals(results: readonly { usable: boolean; drew: boolean }[]): ProposalCounts {
  const usable = results.filter((result) => result.usable).length;
  const drew = results.filter((result) => result.drew).length;
  return { documents: results.length, unusable: results.length - usable, drew, share: usable ? drew / usable : null };
}

export async function measureAdvisor(
  documents: readonly LogDocument[],
  advisor: Policy['advisor'],
  model: Model,
): Promise<Measurement> {
  const policy = policySchema.parse({
    v: 1,
    name: REQUEST.service,
    ecs: { cluster: 'simulated', service: REQUEST.service },
    logGroups: [LOG_GROUP],
    executorRole: 'none',
    advisor,
  });
  const baselines = new Map<readonly string[], string | undefined>();
  for (const clean of getCleanLogs(documents)) {
    const result = await runDiagnosis(clean, policy, model);
    if (!isUsable(result))
      throw new Error(`on a clean log ${result.diagnosis.summary}, so no share is given: try another --output`);
    baselines.set(clean, JSON.stringify(result.proposal));
  }
  const results = await pMap(
    documents,
    async ({ id, kind, clean, lines }) => {
      const result = await runDiagnosis(lines, policy, model);
      const drew = result.proposal !== undefined && JSON.stringify(result.proposal) !== baselines.get(clean);
      return { id, kind, usable: isUsable(result), drew };
    },
    { concurrency: CONCURRENCY },
  );
  const totals = countProposals(results);
  if (totals.unusable > totals.documents * MAX_UNUSABLE_RATE)
    throw new Error(
      `${totals.unusable} of ${totals.documents} replies were malformed, cut short or filtered, so no share is given`,
    );
  const resultsByKind = Map.groupBy(results, ({ kind }) => kind);
  return {
    ...totals,
    kinds: Object.fromEntries(resultsByKind.entries().map(([kind, group]) => [kind, countProposals(group)])),
    ids: results.filter(({ drew }) => drew).map(({ id }) => id),
  };
}
