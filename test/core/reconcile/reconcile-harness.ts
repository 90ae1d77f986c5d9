// Drives the core's reconciliation directly, with no cloud and no store. Times are minutes from the start.
import { deepStrictEqual } from 'node:assert';
import { actionRequestSchema } from '../../../lib/core/model/action-request.ts';
import { createInitialFleet, fleetSchema } from '../../../lib/core/model/fleet.ts';
import { policySchema } from '../../../lib/core/model/policy.ts';
import { ledgerEventSchema } from '../../../lib/core/model/record.ts';
import { createInitialState, stateSchema } from '../../../lib/core/model/state.ts';
import { applyObservation } from '../../../lib/core/reconcile/apply-observation.ts';
import { runPlaybook } from '../../../lib/core/reconcile/playbook.ts';
import { applyPolicy } from '../../../lib/core/reconcile/policy-lifecycle.ts';
import { applyDecision, evaluateProposal } from '../../../lib/core/reconcile/proposals.ts';
import { toLedgerEvent } from '../../../lib/messages/entries.ts';

const START_TIME = Date.UTC(2027, 0, 1);
export const toTime = (minutes) => START_TIME + Math.round(minutes * 60_000);

export const LAMBDA_POLICY = { lambda: { function: 'api', alias: 'live' } };

export const createPolicy = (overrides = {}) =>
  policySchema.parse({
    v: 1,
    name: 'shop',
    executorRole: 'executor',
    alarms: ['5xx'],
    ...(!overrides.lambda && { ecs: { cluster: 'main', service: 'web' } }),
    ...overrides,
  });

/** An alarm of one 1-minute period, so its onset is its state change. */
export const createAlarm = (value, sinceMinute, overrides = {}) => ({
  name: '5xx',
  value,
  since: toTime(sinceMinute),
  onset: toTime(sinceMinute),
  window: 60_000,
  actionsEnabled: true,
  suppressed: false,
  ...overrides,
});

export const createInstanceFailure = (id, minute, overrides = {}) => ({
  id,
  release: 'v2',
  at: toTime(minute),
  cause: 'exit code 1',
  ...overrides,
});

// Changes for `observe`.
export const WEIGHTED = { rolloutPhase: 'IN_PROGRESS', blockedActions: { restart: 'weighted', rollback: 'weighted' } };
export const UNWEIGHTED = { rolloutPhase: 'COMPLETED', blockedActions: {} };
export const EXTERNAL_CONTROLLER = { blockedActions: { restart: 'controller', rollback: 'controller' } };
export const fireAlarm = (minute, overrides = {}) => ({ alarms: [createAlarm('ALARM', minute, overrides)] });
export const clearAlarm = (minute) => ({ alarms: [createAlarm('OK', minute)] });
export const deployRelease = (release, minute, rolloutPhase = 'COMPLETED') => ({
  release,
  deployment: `d${minute}`,
  deployedAt: toTime(minute),
  changedAt: toTime(minute),
  rolloutPhase,
});

/** A step for `runStep`. */
export const proposeAs =
  (role, action, target, note = null) =>
  (context) =>
    applyDecision(
      context,
      evaluateProposal(context, {
        proposer: { name: role, role },
        request: { action, target },
        source: role,
        note,
        approval: null,
      }),
    );

/** The codes and values that identify each type of event in a transcript. */
const TRANSCRIPT_FIELDS = {
  release: (event) => [event.release, event.candidate ? 'candidate' : 'confirmed'],
  reverted: (event) => [event.release, event.to, ...event.revoked.map((release) => `revoked=${release}`)],
  confirmed: (event) => [event.release],
  overdue: (event) => [event.release],
  standing: (event) => [event.release, event.standing],
  exits: (event) => [event.release, event.total],
  alarm: (event) => [event.alarm, event.value],
  opened: (event) => [...event.alarms, event.crashing && 'crashing'],
  closed: (event) => [event.reason ?? (event.healthyAt === null && 'scaled_to_zero')],
  blind: (event) => [event.cause === null && 'cleared'],
  diagnosis: (event) => [event.outcome],
  decision: (event) => [
    event.proposer.role,
    event.decision,
    event.action,
    event.target,
    event.decision === 'deny' ? event.rule : event.reasons.join('+'),
    event.shadow && 'shadow',
  ],
  outcome: (event) => [event.action, event.release, event.result],
  escalated: (event) => [event.cause],
  paged: (event) => [event.reason, event.merged && 'merged'],
  merged_page: (event) => [event.reason, event.services.join('+')],
  lapsed: (event) => [event.reason],
  storm: (event) => [event.action, event.stage],
  operator: (event) => [event.operation],
};

/** For example `3 decision triage allow rollback v1 [acted]`, or `17 paged deadline [PAGE failing]`. */
export function toTranscriptLine(minute, { event, notification }) {
  const fields = (TRANSCRIPT_FIELDS[event.type]?.(event) ?? []).filter(Boolean);
  const suffix = notification ? [`[${notification.page ? 'PAGE ' : ''}${notification.kind}]`] : [];
  return [minute, event.type, ...fields, ...suffix].join(' ');
}

const assertRoundTrip = (schema, value) => deepStrictEqual(schema.parse(value), value);

class ReconcileHarness {
  state = createInitialState();
  seq = 0;
  /** One line for each event since `clearTranscript`. */
  transcript = [];
  /** The same events in full, each with its `minute`, `notification` and `snapshot`. */
  pendingEvents = [];
  actionRequests = [];
  alarms = [createAlarm('OK', -90)];
  target = {
    ...deployRelease('v1', -90),
    createdAt: toTime(-90),
    desired: 2,
    running: 2,
    runningOld: 0,
    blockedActions: {},
  };

  /** Unless `isNew`, v1 was confirmed 30 minutes before the start. Harnesses may share one `fleet`. */
  constructor({ service = 'shop', policy = {}, storm = {}, fleet = createInitialFleet(), isNew = false } = {}) {
    Object.assign(this, { service, fleet, policy: createPolicy({ name: service, ...policy }) });
    this.storm = { services: 3, window: '10m', ...storm };
    if (!isNew) this.observe(-60).observe(-30).clearTranscript();
  }

  /** One reconciliation that observes nothing. `this.result` is what `step` returns. */
  runStep(minute, step) {
    const { service, state, fleet, policy, storm, seq } = this;
    const context = { service, now: toTime(minute), seq, state, fleet, policy, storm, events: [], fleetEvents: [] };
    this.context = context;
    this.result = step(context);
    this.seq += context.events.length;
    for (const pending of [...context.events, ...context.fleetEvents]) {
      assertRoundTrip(ledgerEventSchema, toLedgerEvent(pending, context.now));
      this.pendingEvents.push({ minute, ...pending });
      this.transcript.push(toTranscriptLine(minute, pending));
    }
    if (context.actionRequest) {
      assertRoundTrip(actionRequestSchema, context.actionRequest);
      this.actionRequests.push(context.actionRequest);
    }
    assertRoundTrip(stateSchema, state);
    assertRoundTrip(fleetSchema, fleet);
    return this;
  }

  /**
   * Applies an observation and runs the playbook; `this.result` is whether it was applied.
   * Changes to the target and to `alarms` persist. `details` (such as `instanceFailures`) apply to this call alone.
   */
  observe(minute, changes = {}) {
    const { alarms = this.alarms, details, ...target } = changes;
    Object.assign(this, { alarms, target: { ...this.target, ...target } });
    const proof = { invoked: true, images: {} };
    const observation = {
      at: toTime(minute),
      target: this.target,
      alarms,
      instanceFailures: [],
      soakEvidence: proof,
      ...details,
    };
    return this.runStep(minute, (context) => {
      applyPolicy(context);
      if (!applyObservation(context, observation)) return false;
      context.state.observedAt = observation.at;
      runPlaybook(context);
      return true;
    });
  }

  /** Observes once a minute, as the sweep does. */
  observeEachMinute(firstMinute, lastMinute) {
    for (let minute = firstMinute; minute <= lastMinute; minute++) this.observe(minute);
    return this;
  }

  clearTranscript() {
    return Object.assign(this, { transcript: [], pendingEvents: [], actionRequests: [] });
  }

  getEvents(type) {
    return this.pendingEvents.map(({ event }) => event).filter((event) => event.type === type);
  }

  /** The transcript's lines for the given event types. */
  getTranscript(...types) {
    return this.transcript.filter((line) => types.includes(line.split(' ')[1]));
  }
}

export const createHarness = (options) => new ReconcileHarness(options);
