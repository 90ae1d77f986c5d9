// Replays an alarm history in the simulator, and counts the gate's restarts and pages.

import * as z from 'zod';
import { DAY_MS, formatTimestamp, HOUR_MS, MINUTE_MS, SECOND_MS } from '../common/duration.ts';
import type { Config } from '../core/model/config.ts';
import type { AlarmValue } from '../core/model/observation.ts';
import { healingSchema } from '../core/model/policy.ts';
import { FLEET } from '../core/model/resource-names.ts';
import { getTargetKind } from '../targets/definitions.ts';
import type { AlarmStateChange } from './backtest-history.ts';
import { buildOutcome } from './outcome.ts';
import {
  MAX_DAY_COUNT,
  MAX_EVENT_COUNT,
  MAX_SERVICE_COUNT,
  MAX_SERVICE_DAYS,
  type ScenarioInput,
  scenarioSchema,
} from './scenario.ts';
import { Simulation } from './simulation.ts';

/** A service takes the most severe value among its alarms. */
const ALARM_VALUES_BY_SEVERITY: readonly AlarmValue[] = ['ALARM', 'INSUFFICIENT_DATA', 'OK'];

interface BacktestService {
  readonly name: string;
  readonly alarms: readonly string[];
  readonly spec: ScenarioInput['services'][string];
  /** The number of times that one of `alarms` entered ALARM. */
  fired: number;
}

export interface BacktestPlan {
  readonly start: number;
  readonly scenario: ScenarioInput;
  readonly backtestServices: readonly BacktestService[];
  /** The history's alarms that no service of the config has. */
  readonly ignored: readonly string[];
}

function buildBacktestServices(alarms: ReadonlySet<string>, config: Config | undefined): BacktestService[] {
  if (config) {
    const healingPolicySchema = z.object(healingSchema.shape);
    return Object.entries(config.services)
      .map(([name, service]): BacktestService => {
        const spec = { kind: getTargetKind(service), policy: healingPolicySchema.parse(service) };
        return { name, alarms: service.alarms.filter((alarm) => alarms.has(alarm)), spec, fired: 0 };
      })
      .filter((service) => service.alarms.length > 0);
  }
  const usedNames = new Set<string>();
  return [...alarms].map((alarm, index) => {
    const sanitizedName = alarm
      .replace(/[^\w-]+/g, '-')
      .replace(/^[-_]+/, '')
      .slice(0, 50);
    let name = sanitizedName || 'alarm';
    while (usedNames.has(name)) name += `-${index}`;
    usedNames.add(name);
    return { name, alarms: [alarm], spec: {}, fired: 0 };
  });
}

/** Without `config`, each alarm is modeled as one ECS service with the default policy. */
export function buildBacktestPlan(history: readonly AlarmStateChange[], config?: Config): BacktestPlan {
  const alarms = new Set(history.map(({ alarm }) => alarm));
  const backtestServices = buildBacktestServices(alarms, config);
  const servicesByAlarm = new Map<string, BacktestService[]>();
  for (const service of backtestServices)
    for (const alarm of service.alarms) servicesByAlarm.getOrInsert(alarm, []).push(service);
  const changes = history.filter(({ alarm }) => servicesByAlarm.has(alarm));
  const [first, last] = [changes[0], changes.at(-1)];
  if (!first || !last)
    throw new Error(`no service in the config has an alarm of this history, such as ${history[0]?.alarm}`);

  const start = Math.floor(first.at / MINUTE_MS) * MINUTE_MS - MINUTE_MS;
  const formatOffset = (at: number): string => `${Math.round((at - start) / SECOND_MS)}s`;
  const values = new Map<string, AlarmValue>();
  const events = changes.flatMap(({ at, alarm, value }) => {
    const entersAlarm = value === 'ALARM' && values.get(alarm) !== value;
    values.set(alarm, value);
    return (servicesByAlarm.get(alarm) ?? []).map((service) => {
      if (entersAlarm) service.fired += 1;
      const mostSevereValue = ALARM_VALUES_BY_SEVERITY.find((level) =>
        service.alarms.some((name) => values.get(name) === level),
      );
      return { at: formatOffset(at), service: service.name, alarm: mostSevereValue };
    });
  });
  const end = last.at + HOUR_MS;
  if (
    end - start > MAX_DAY_COUNT * DAY_MS ||
    events.length > MAX_EVENT_COUNT ||
    backtestServices.length > MAX_SERVICE_COUNT
  )
    throw new Error(
      `a history may span ${MAX_DAY_COUNT} days, with ${MAX_SERVICE_COUNT} alarms and ${MAX_EVENT_COUNT} changes`,
    );
  if ((end - start) * backtestServices.length > MAX_SERVICE_DAYS * DAY_MS)
    throw new Error(`a history's days times its alarms may be ${MAX_SERVICE_DAYS}: split it`);
  const services = Object.fromEntries(backtestServices.map(({ name, spec }) => [name, spec]));
  const scenario = { duration: formatOffset(end), storm: config?.storm, services, events };
  return { start, scenario, backtestServices, ignored: [...alarms].filter((alarm) => !servicesByAlarm.has(alarm)) };
}

interface BacktestCounts {
  restarts: number;
  pages: number;
}

type ServiceCounts = BacktestCounts & {
  readonly service: string;
  readonly alarms: readonly string[];
  readonly fired: number;
};

export interface BacktestResult {
  readonly from: string;
  readonly to: string;
  readonly gate: BacktestCounts;
  /** The baseline: one restart and one page each time that an alarm fires. */
  readonly restartOnEveryAlarm: BacktestCounts;
  readonly services: ServiceCounts[];
  readonly actions: { at: string; service: string; action: string }[];
  readonly pages: { at: string; service: string; kind: string; text: string }[];
}

export async function runBacktest({ start, scenario, backtestServices }: BacktestPlan): Promise<BacktestResult> {
  const parsed = scenarioSchema.parse(scenario);
  // A config is usually still in `shadow` mode when it is backtested, and would then run no action.
  for (const { policy } of Object.values(parsed.services)) policy.mode = 'enforce';
  const simulation = await new Simulation(parsed, 1, start).run();
  const outcome = buildOutcome(simulation);
  const toTimestamp = (at: number): string => formatTimestamp(start + at * SECOND_MS);
  const actions = outcome.actions.map(({ at, service, action }) => ({ at: toTimestamp(at), service, action }));
  const pageNotices = outcome.notices.filter(({ page }) => page);
  const pages = pageNotices.map(({ at, service, kind, text }) => ({ at: toTimestamp(at), service, kind, text }));

  // A page counts for each service that it names. One that names none counts for its own `service`, the fleet.
  const pagedServices = pageNotices.flatMap(({ service, services }) => (services.length > 0 ? services : [service]));
  const pagesByService = Map.groupBy(pagedServices, (service) => service);
  const actionsByService = Map.groupBy(actions, ({ service }) => service);
  const rows = [...backtestServices, { name: FLEET, alarms: [], fired: 0 }].map(
    ({ name, alarms, fired }): ServiceCounts => {
      const restarts = actionsByService.get(name)?.length ?? 0;
      return { service: name, alarms, fired, restarts, pages: pagesByService.get(name)?.length ?? 0 };
    },
  );
  const fired = backtestServices.reduce((sum, service) => sum + service.fired, 0);
  return {
    from: formatTimestamp(start),
    to: formatTimestamp(simulation.scheduler.now()),
    gate: { restarts: actions.length, pages: pages.length },
    restartOnEveryAlarm: { restarts: fired, pages: fired },
    services: rows.filter((row) => row.service !== FLEET || row.pages > 0),
    actions,
    pages,
  };
}
