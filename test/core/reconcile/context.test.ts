import { describe, expect, it } from 'vitest';
import { appendEvent } from '../../../lib/core/reconcile/context.ts';
import { createHarness } from './reconcile-harness.ts';

function createContext() {
  const { state, fleet, policy } = createHarness();
  return { state, fleet: { ...fleet, pause: { by: 'ops', reason: 'maintenance', until: null } }, policy, events: [] };
}

describe('appendEvent', () => {
  it.each([
    ['an event with a notification', { type: 'overdue', release: 'v1' }, 'warning'],
    ['an escalation without a notification', { type: 'escalated', cause: 'crash_loop' }, undefined],
  ])('stores a copy of the state for %s', (_, event, expectedKind) => {
    const context = createContext();
    const expectedState = structuredClone(context.state);
    appendEvent(context, event);
    context.state.live.release = 'v2';
    const [{ notification, snapshot }] = context.events;
    expect(notification?.kind).toBe(expectedKind);
    expect(snapshot).toEqual({ state: expectedState, fleet: { pause: context.fleet.pause }, policy: context.policy });
  });

  it('stores no snapshot for any other event', () => {
    const context = createContext();
    appendEvent(context, { type: 'confirmed', release: 'v1' });
    expect(context.events[0].snapshot).toBeUndefined();
  });
});
