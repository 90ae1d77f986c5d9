// Measures paging and rollbacks on generated fleets, against the simulated services' ground truth.

import { containsTime, extendIntervals } from '../../lib/sim/intervals.ts';
import { buildCheckContexts } from '../../lib/sim/invariants/context.ts';
import { findViolations } from '../../lib/sim/invariants/invariants.ts';
import { MAX_PAGE_AFTER_RECOVERY_MS, MAX_SILENT_OUTAGE_MS } from '../../lib/sim/invariants/paging.ts';
import { isAttended } from '../../lib/sim/invariants/rollbacks.ts';
import { runSimulation } from '../../lib/sim/outcome.ts';
import { generateFleetScenario } from './fleets.ts';

export const MAX_PAGES_PER_OUTAGE = 0.6;

function measureService(context: ReturnType<typeof buildCheckContexts>[number]) {
  const { simulation, service, pages, calls } = context;
  const outages = service.truth.getOutages();
  const longOutages = outages.filter(
    ({ from, to }) => Math.min(to, simulation.scheduler.now()) - from > MAX_SILENT_OUTAGE_MS,
  );
  const hasPage = (from: number, to: number) => pages.some(({ at }) => from <= at && at <= to);
  const recentOutages = extendIntervals(outages, MAX_PAGE_AFTER_RECOVERY_MS);
  const unattendedRollbacks = calls.filter((call) => call.action === 'rollback' && !isAttended(context, call));
  return {
    outageCount: outages.length,
    longOutageCount: longOutages.length,
    /** Long outages with no page while they lasted. */
    unpagedOutageCount: longOutages.filter(({ from, to }) => !hasPage(from, to)).length,
    healthyPageCount: pages.filter(({ at }) => !recentOutages.some((outage) => containsTime(outage, at))).length,
    unattendedRollbackCount: unattendedRollbacks.length,
    failingTargetCount: unattendedRollbacks.filter(({ target }) => service.release(target).behaviour !== 'healthy')
      .length,
  };
}

/** Sums the counts of `fleetCount` fleet-days. Each `seed` gives a different set of fleets. */
export async function measureFleets(seed: number, fleetCount: number) {
  const totals = {
    pageCount: 0,
    outageCount: 0,
    longOutageCount: 0,
    unpagedOutageCount: 0,
    healthyPageCount: 0,
    unattendedRollbackCount: 0,
    failingTargetCount: 0,
  };
  const violations = [];
  for (let index = 0; index < fleetCount; index++) {
    const fleetSeed = (seed * 1009 + index) % 2 ** 32;
    const simulation = await runSimulation(generateFleetScenario(fleetSeed));
    totals.pageCount += simulation.cloud.notices.filter(({ page }) => page).length;
    for (const context of buildCheckContexts(simulation))
      for (const [key, count] of Object.entries(measureService(context))) totals[key as keyof typeof totals] += count;
    violations.push(...findViolations(simulation).map((violation) => ({ fleetSeed, ...violation })));
  }
  return { ...totals, pagesPerOutage: totals.pageCount / totals.outageCount, violations };
}
