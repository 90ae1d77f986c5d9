import { beforeAll, describe, expect, it } from 'vitest';
import { MAX_PAGES_PER_OUTAGE, measureFleets } from './fleet-metrics.ts';
import { generateFleetScenario } from './fleets.ts';

it('generates the same fleet from the same seed, and a different one from another', () => {
  expect(generateFleetScenario(7)).toEqual(generateFleetScenario(7));
  expect(generateFleetScenario(8)).not.toEqual(generateFleetScenario(7));
});

describe('6 generated fleet-days', () => {
  let metrics: Awaited<ReturnType<typeof measureFleets>>;
  beforeAll(async () => {
    metrics = await measureFleets(1, 6);
  });

  it('contain long outages and unattended rollbacks', () => {
    expect(metrics.longOutageCount).toBeGreaterThan(10);
    expect(metrics.unattendedRollbackCount).toBeGreaterThan(10);
  });

  it('have a page during every outage of over 45 minutes', () => expect(metrics.unpagedOutageCount).toBe(0));

  it('have no page for a service that has been healthy for 15 minutes', () => expect(metrics.healthyPageCount).toBe(0));

  it('have at most 0.6 pages for each outage', () =>
    expect(metrics.pagesPerOutage).toBeLessThanOrEqual(MAX_PAGES_PER_OUTAGE));

  it('have no unattended rollback to a failing release', () => expect(metrics.failingTargetCount).toBe(0));

  it('violate no invariant', () => expect(metrics.violations).toEqual([]));
});
