import type { Settings } from '../core/model/settings.ts';
import type { FleetContext } from '../core/reconcile/context.ts';
import { sendMergedPages } from '../core/reconcile/merged-pages.ts';
import { applySettings } from '../core/reconcile/policy-lifecycle.ts';
import { type ServiceStates, updateStorms } from '../core/reconcile/storm.ts';

/** Storms come before pages, so that no page names a service whose action has just been released. */
export function reconcileFleet(context: FleetContext, settings: Settings, states: ServiceStates): void {
  applySettings(context, settings);
  updateStorms(context, settings.storm, states);
  sendMergedPages(context, settings.storm, states);
}
