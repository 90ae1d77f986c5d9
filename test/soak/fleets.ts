// Generates a day-long scenario of 8 services from a seed. All times in this module are in seconds.

import { getItemAt } from '../../bench/collections.ts';
import { createRandom } from '../../bench/inputs/random.ts';
import type { ReleaseBehavior, ScenarioInput, ServiceSpec } from '../../lib/sim/scenario.ts';

const MINUTE_SECONDS = 60;
const HOUR_SECONDS = 60 * MINUTE_SECONDS;
const DAY_SECONDS = 24 * HOUR_SECONDS;
const SERVICE_COUNT = 8;

/** Cumulative percentage, then the minimum and maximum duration in minutes. */
const FAULT_DURATIONS = [
  [45, 3, 15],
  [83, 15, 45],
  [95, 45, 120],
  [100, 120, 300],
] as const;

type EventInput = NonNullable<ScenarioInput['events']>[number];
type TimedEvent = Omit<EventInput, 'at'> & { at: number; duration?: number };
type Fault = TimedEvent & { duration: number };
type Sampler = ReturnType<typeof createSampler>;

function createSampler(seed: number) {
  const { sampleInteger, sampleItem } = createRandom(seed);
  const sampleMinutes = (min: number, max: number) => sampleInteger(min * MINUTE_SECONDS, max * MINUTE_SECONDS);
  return {
    sampleInteger,
    sampleItem,
    sampleMinutes,
    sampleBoolean: (percentage: number) => sampleInteger(1, 100) <= percentage,
    sampleFaultDuration() {
      const percentile = sampleInteger(1, 100);
      const [, min, max] = getItemAt(
        FAULT_DURATIONS.filter(([cumulative]) => percentile <= cumulative),
        0,
      );
      return sampleMinutes(min, max);
    },
  };
}

/** Dependency outages that affect 3 to 8 services within two minutes. */
function generateSharedFaults(sampler: Sampler, names: string[]): Fault[] {
  return Array.from({ length: sampler.sampleInteger(0, 1) }).flatMap(() => {
    const [at, duration] = [sampler.sampleInteger(0, 22 * HOUR_SECONDS), sampler.sampleFaultDuration()];
    const offset = sampler.sampleInteger(0, names.length - 1);
    return Array.from({ length: sampler.sampleInteger(3, names.length) }, (_, index) => ({
      at: at + sampler.sampleMinutes(0, 2),
      service: getItemAt(names, (offset + index) % names.length),
      fault: 'dependency' as const,
      duration,
    }));
  });
}

/** Faults that may recur after a short recovery, or overlap. A hang that no deployment cures ends by itself. */
function generateServiceFaults(sampler: Sampler, service: string, kind: ServiceSpec['kind']): Fault[] {
  const faults: Fault[] = [];
  for (let remainingCount = sampler.sampleInteger(0, 3); remainingCount > 0; remainingCount--) {
    let at = sampler.sampleInteger(0, 23 * HOUR_SECONDS);
    const isHang = kind === 'ecs' && sampler.sampleBoolean(45);
    do {
      const duration = isHang ? sampler.sampleMinutes(60, 300) : sampler.sampleFaultDuration();
      faults.push({ at, service, fault: isHang ? 'hang' : 'dependency', duration });
      at += (isHang ? 0 : duration) + sampler.sampleMinutes(2, 90);
    } while (sampler.sampleBoolean(25));
  }
  return faults;
}

/** A pipeline's deployments. A person follows each defective release with a fix or a revert, early or late. */
function generateDeployments(sampler: Sampler, service: string, faults: Fault[]): TimedEvent[] {
  const events: TimedEvent[] = [];
  const maxGapMinutes = sampler.sampleItem([120, 360, 720, 1440]);
  let releaseNumber = 1;
  let lastHealthyRelease = '1';
  let at = sampler.sampleMinutes(5, maxGapMinutes);
  const deployNewRelease = (behaviour: ReleaseBehavior) => {
    const release = String(++releaseNumber);
    events.push({ at, service, deploy: release, behaviour });
    if (behaviour === 'healthy') lastHealthyRelease = release;
  };
  const hasFaultNear = (time: number) =>
    faults.some((fault) => fault.at < time + HOUR_SECONDS && time - HOUR_SECONDS < fault.at + fault.duration);

  while (at < DAY_SECONDS) {
    if (sampler.sampleBoolean(95)) {
      deployNewRelease('healthy');
    } else {
      // A latent defect passes its soak before the alarm detects it. The override must not hide another fault.
      const isLatent = sampler.sampleBoolean(20) && !hasFaultNear(at);
      if (isLatent) {
        at += 20 * MINUTE_SECONDS;
        events.push({ at, service, alarm: 'OK' });
        deployNewRelease('errors');
        at += sampler.sampleMinutes(16, 20);
        events.push({ at, service, alarm: 'auto' });
      } else {
        deployNewRelease(sampler.sampleBoolean(70) ? 'errors' : 'crashes');
      }
      at += sampler.sampleBoolean(40) ? sampler.sampleMinutes(2, 15) : sampler.sampleMinutes(15, 150);
      if (sampler.sampleBoolean(50)) deployNewRelease('healthy');
      else events.push({ at, service, deploy: lastHealthyRelease });
      if (isLatent && sampler.sampleBoolean(50))
        events.push({
          at: at + sampler.sampleMinutes(6, 15),
          service,
          fault: 'dependency',
          duration: sampler.sampleMinutes(3, 6),
        });
    }
    at += sampler.sampleBoolean(45) ? sampler.sampleMinutes(5, 15) : sampler.sampleMinutes(15, maxGapMinutes);
  }
  return events;
}

export function generateFleetScenario(seed: number): ScenarioInput {
  const sampler = createSampler(seed);
  const names = Array.from({ length: SERVICE_COUNT }, (_, index) => `s${index}`);
  const sharedFaults = generateSharedFaults(sampler, names);
  const services: ScenarioInput['services'] = {};
  const events: TimedEvent[] = [];
  for (const name of names) {
    const kind = sampler.sampleBoolean(70) ? 'ecs' : 'lambda';
    services[name] = { kind, release: '1', alarmLag: `${sampler.sampleInteger(1, 5)}m` };
    if (kind === 'ecs')
      Object.assign(services[name], {
        rollout: `${sampler.sampleMinutes(1, 5)}s`,
        circuitBreaker: sampler.sampleBoolean(25),
      });
    const faults = [
      ...sharedFaults.filter(({ service }) => service === name),
      ...generateServiceFaults(sampler, name, kind),
    ];
    events.push(...faults, ...generateDeployments(sampler, name, faults));
  }
  return {
    duration: '24h',
    services,
    events: events
      .filter(({ at }) => at < DAY_SECONDS)
      .sort((first, second) => first.at - second.at)
      .map(({ at, duration, ...event }) => ({ at: `${at}s`, ...event, ...(duration && { for: `${duration}s` }) })),
  };
}
