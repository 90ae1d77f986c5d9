// Paging and rollbacks over generated day-long fleets. All of these are simulated.

import { MAX_PAGES_PER_OUTAGE, measureFleets } from '../../test/soak/fleet-metrics.ts';
import type { BenchmarkOptions, Row } from '../row.ts';

const FLEET_COUNT = 40;

const buildRow = (subject: string, target: string, figure: string, isMet: boolean): Row => ({
  workload: `${subject}, ${FLEET_COUNT} fleet-days (simulated)`,
  against: "the services' real health",
  target,
  figure,
  isMet,
});

export async function measureRows({ seed }: BenchmarkOptions): Promise<Row[]> {
  const metrics = await measureFleets(seed, FLEET_COUNT);
  const { outageCount, longOutageCount, unpagedOutageCount, pageCount, pagesPerOutage } = metrics;
  const { healthyPageCount, unattendedRollbackCount, failingTargetCount, violations } = metrics;
  return [
    buildRow(
      'Outages over 45 minutes without a page',
      '0',
      `${unpagedOutageCount} of ${longOutageCount}`,
      unpagedOutageCount === 0,
    ),
    buildRow(
      'Pages for a service healthy for 15 minutes',
      '0',
      `${healthyPageCount} of ${pageCount}`,
      healthyPageCount === 0,
    ),
    buildRow(
      'Pages for each outage',
      `${MAX_PAGES_PER_OUTAGE}`,
      `${pagesPerOutage.toFixed(2)} (${pageCount} for ${outageCount})`,
      pagesPerOutage <= MAX_PAGES_PER_OUTAGE,
    ),
    buildRow(
      'Unattended rollbacks to a failing release',
      '0',
      `${failingTargetCount} of ${unattendedRollbackCount}`,
      failingTargetCount === 0,
    ),
    buildRow('Invariant violations', '0', `${violations.length}`, violations.length === 0),
  ];
}
