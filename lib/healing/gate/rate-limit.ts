// Fixed-window rate limits. The counters are in the table, so all of the gate's containers share them.

import { HOUR_MS, MINUTE_MS } from '../../common/duration.ts';
import type { GatePorts } from '../ports.ts';

export const RATE_LIMITS = {
  /** Per proposer. An operator's agent has its own counter, so it cannot exhaust the operator's limit. */
  calls: { limit: 600, windowMs: MINUTE_MS },
  agentCalls: { limit: 120, windowMs: MINUTE_MS },
  /** Per proposer and service. Each proposal adds a ledger record that cannot be deleted. */
  proposals: { limit: 30, windowMs: HOUR_MS },
  /** Per caller. Refusals over the limit are logged and not recorded. */
  refusals: { limit: 10, windowMs: HOUR_MS },
} as const;

export async function consumeRateLimit(
  { store, clock }: GatePorts,
  limitName: keyof typeof RATE_LIMITS,
  subject: string,
): Promise<boolean> {
  const { limit, windowMs } = RATE_LIMITS[limitName];
  const windowEnd = (Math.floor(clock.now() / windowMs) + 1) * windowMs;
  return (await store.incrementCounter(`${limitName} ${subject}`, windowEnd)) <= limit;
}
