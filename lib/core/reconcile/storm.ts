// Many services that need the same action at once suggest a shared cause, so a storm holds further actions of that kind.

import { DAY_MS, MINUTE_MS, parseDurationMs } from '../../common/duration.ts';
import type { StormState } from '../model/fleet.ts';
import type { Action } from '../model/proposal.ts';
import { MAX_STORM_SERVICES, type StormSettings } from '../model/settings.ts';
import type { ActionResult, ServiceState } from '../model/state.ts';
import { appendFleetEvent, type FleetContext, type ReconcileContext, type ServiceContext } from './context.ts';

/** A released service that has started no action by then has recovered, or is blocked by another rule. */
const WAVE_START_TIMEOUT_MS = 5 * MINUTE_MS;

/** Every service's stored state by name, or why it cannot be parsed. */
export type ServiceStates = ReadonlyMap<string, ServiceState | Error>;

type WaveMember = StormState['wave'][number];
type StormContext = Pick<ServiceContext, 'fleet' | 'service' | 'state'>;

/** For an action that never reached the target. */
export function uncountAction({ fleet, service }: ServiceContext, action: Action): void {
  fleet.recentActions = fleet.recentActions.filter((recent) => recent.service !== service || recent.action !== action);
}

export function countAction(context: ServiceContext, action: Action): void {
  const { fleet, service, now } = context;
  uncountAction(context, action);
  const retained = fleet.recentActions.filter(({ at }) => now - at < DAY_MS);
  const sameKind = retained.filter((recent) => recent.action === action).slice(1 - MAX_STORM_SERVICES);
  const otherKind = retained.filter((recent) => recent.action !== action);
  fleet.recentActions = [...otherKind, ...sameKind, { service, action, at: now }];
}

function findStorm({ fleet }: Pick<FleetContext, 'fleet'>, action: Action): StormState | undefined {
  return fleet.storms.find((storm) => storm.action === action);
}

/** The result of the action that `member` was let through for; `null` if no such action has reached the target. */
function getWaveResult(state: ServiceState, action: Action, member: WaveMember): ActionResult | null {
  const last = state.lastActions[action];
  const hasStarted = last && last.id !== member.previousActionId && last.result !== 'refused' && last.result !== 'lost';
  return hasStarted ? last.result : null;
}

/** The service is in the storm's current wave, or the storm that held it has ended because an operator resumed the fleet. */
export function isReleasedByStorm(context: StormContext, action: Action): boolean {
  const { state, service } = context;
  const storm = findStorm(context, action);
  if (!storm) return state.incident?.storm === action;
  const member = storm.wave.find((candidate) => candidate.service === service);
  return member !== undefined && getWaveResult(state, action, member) === null;
}

/** The service's failure was open when the storm of `action` began, or opened while it admitted. */
export function isInStorm(context: ReconcileContext, action: Action): boolean {
  const { incident } = context.state;
  const storm = findStorm(context, action);
  if (!storm) return false;
  const admitsUntil = storm.lastAdmittedAt + parseDurationMs(context.storm.window);
  return incident?.storm === action || (incident?.openedAt ?? context.now) < admitsUntil;
}

/** Starts a storm, or makes one that had stopped admitting admit again. Its first wave is the actions that caused it. */
export function startStorm(context: ReconcileContext, action: Action): void {
  const { fleet, storm: settings, now } = context;
  const existing = findStorm(context, action);
  const wave = fleet.recentActions
    .filter((recent) => recent.action === action && now - recent.at < parseDurationMs(settings.window))
    .map(({ service, at }) => ({ service, at, previousActionId: null }));
  const releasesFrom = existing ? existing.lastAdmittedAt + parseDurationMs(settings.window) : 0;
  const storm = {
    action,
    since: now,
    paged: false,
    ...existing,
    lastAdmittedAt: now,
    wave,
    nextWaveSize: 1,
    releasesFrom,
  };
  fleet.storms = [...fleet.storms.filter((other) => other !== existing), storm];
  if (!existing) appendFleetEvent(context, { type: 'storm', action, stage: 'began' });
}

export function endStorm(context: FleetContext, { action, paged }: StormState): void {
  const { fleet } = context;
  fleet.storms = fleet.storms.filter((storm) => storm.action !== action);
  appendFleetEvent(
    context,
    { type: 'storm', action, stage: 'ended' },
    paged ? { kind: 'healed', page: false } : undefined,
  );
}

/** Empties `storm.wave` and sets `storm.nextWaveSize`, once the wave's results decide it. */
function evaluateWave(storm: StormState, states: ServiceStates, now: number): void {
  const results = storm.wave.map((member) => {
    const state = states.get(member.service);
    const result = state && !(state instanceof Error) ? getWaveResult(state, storm.action, member) : null;
    return result ?? (now - member.at < WAVE_START_TIMEOUT_MS ? 'started' : 'superseded');
  });
  const curedCount = results.filter((result) => result === 'verified').length;
  if (results.includes('ineffective')) storm.nextWaveSize = 0;
  else if (results.includes('started')) return;
  else if (curedCount > 0) storm.nextWaveSize = 2 * curedCount;
  storm.wave = [];
}

/** Admits new failures, releases the next wave, and ends each storm that admits, holds and verifies nothing. */
export function updateStorms(context: FleetContext, settings: StormSettings, states: ServiceStates): void {
  const { fleet, now } = context;
  for (const storm of fleet.storms) {
    const held = [...states].flatMap(([service, state]) =>
      !(state instanceof Error) && state.incident?.storm === storm.action
        ? { service, state, openedAt: state.incident.openedAt }
        : [],
    );
    storm.lastAdmittedAt = held.reduce((latest, { openedAt }) => Math.max(latest, openedAt), storm.lastAdmittedAt);
    evaluateWave(storm, states, now);
    if (storm.wave.length === 0) {
      storm.wave = held
        .filter(({ openedAt }) => openedAt >= storm.releasesFrom)
        .filter(({ state }) =>
          state.approvalRequests.some(({ expiresAt, reasons }) => !expiresAt && reasons.length === 1),
        )
        .sort((a, b) => a.openedAt - b.openedAt)
        .slice(0, storm.nextWaveSize)
        .map(({ service, state }) => ({
          service,
          at: now,
          previousActionId: state.lastActions[storm.action]?.id ?? null,
        }));
    }
    // `states` is not one snapshot, so the first held incident gets at least a minute to appear in it.
    if (
      held.length === 0 &&
      storm.wave.length === 0 &&
      now - storm.lastAdmittedAt >= Math.max(MINUTE_MS, parseDurationMs(settings.window))
    )
      endStorm(context, storm);
  }
}
