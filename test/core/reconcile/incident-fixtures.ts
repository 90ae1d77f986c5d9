// Policies, initial states and steps that the tests of incidents, pages and storms share.
import { createInitialFleet } from '../../../lib/core/model/fleet.ts';
import { sendMergedPages } from '../../../lib/core/reconcile/merged-pages.ts';
import {
  approveRequest,
  pauseService,
  rejectRequest,
  resumeService,
} from '../../../lib/core/reconcile/operator-commands.ts';
import { countAction, updateStorms } from '../../../lib/core/reconcile/storm.ts';
import {
  clearAlarm,
  createHarness,
  createInstanceFailure,
  deployRelease,
  fireAlarm,
  toTime,
} from './reconcile-harness.ts';

export const DAY_MINUTES = 1440;
export const APPROVAL_POLICY = { restart: 'confirm', rollback: 'confirm' };
export const NO_PLAYBOOK_POLICY = { playbook: false };
/** The playbook escalates as soon as the confirmed release fails. */
export const NO_RESTART_POLICY = { restart: 'never' };

/** The alarm fires at minute 0 on v1, which is confirmed, and is observed at minute 1. */
export const createFailingService = (policy = {}, options = {}) =>
  createHarness({ policy, ...options }).observe(1, fireAlarm(0));

/** v2 is deployed at minute 0, and is observed at minute 1. */
export const createCandidate = (policy = {}, changes = {}) =>
  createHarness({ policy })
    .observe(1, { ...deployRelease('v2', 0), ...changes })
    .clearTranscript();

/** The alarm fires at minute 2 on candidate v2, and is observed at minute 3. */
export const createFailingCandidate = (policy = {}) => createCandidate(policy).observe(3, fireAlarm(2));

/** v2 arrived at minute 1, and was confirmed at minute 11. */
export const createRecentRelease = (policy = {}) => createCandidate(policy).observe(11).clearTranscript();

/** A failure paged at minute 1, and its incident closed at minute 7. */
export const createServiceInBackoff = (policy = NO_RESTART_POLICY) =>
  createFailingService(policy).observe(2, clearAlarm(2)).observe(7).clearTranscript();

/** Three other services were restarted at minute 0, so a storm holds the restart at minute 1. */
export const createServiceInStorm = (policy = {}) =>
  createHarness({ policy }).runStep(0, countOtherActions('restart')).observe(1, fireAlarm(0));

// Changes for `observe`.
export const reportResult = (result) => ({ details: { executionResult: { result, detail: `${result} detail` } } });
export const reportStops = (...stops) => ({ details: { instanceFailures: stops } });
export const reportCrash = (minute, release = 'v2') =>
  reportStops(...['a', 'b', 'c'].map((id) => createInstanceFailure(id, minute, { release })));

// Steps for `runStep`.
export const approveLatest = (context) => approveRequest(context, context.state.approvalRequests.at(-1).id, 'ops');
export const rejectLatest = (context) => rejectRequest(context, context.state.approvalRequests.at(-1).id, 'ops', null);
export const resumeAsOperator = (context) => resumeService(context, 'ops');
export const createPause = (untilMinute = null) => ({
  by: 'ops',
  reason: 'maintenance',
  until: untilMinute === null ? null : toTime(untilMinute),
});
export const pauseIndefinitely = (context) => pauseService(context, createPause());
export const countOtherActions =
  (action, services = ['a', 'b', 'c']) =>
  (context) => {
    for (const service of services) countAction({ ...context, service }, action);
  };

/** The fleet's reconciliation, over the harness's own service and `otherStates`. */
export const reconcileFleetWith =
  (otherStates = {}) =>
  (context) => {
    const states = new Map([[context.service, context.state], ...Object.entries(otherStates)]);
    updateStorms(context, context.storm, states);
    sendMergedPages(context, context.storm, states);
  };

/** One harness for each of `names`, with a shared fleet. `fleetHarness` has the fleet's own transcript. */
export function createFleet(names, options = {}) {
  const fleet = createInitialFleet();
  const services = Object.fromEntries(names.map((service) => [service, createHarness({ ...options, service, fleet })]));
  const fleetHarness = createHarness({ ...options, service: 'unused', fleet, isNew: true });
  const observeServices = (selectedNames, minute, changes = {}) => {
    for (const name of selectedNames) services[name].observe(minute, changes);
  };
  const sweepFleet = (minute) => {
    const states = Object.fromEntries(names.map((name) => [name, services[name].state]));
    return fleetHarness.runStep(minute, reconcileFleetWith(states));
  };
  return { fleet, services, fleetHarness, observeServices, sweepFleet };
}
