import { describe, expect, it } from 'vitest';
import { recordFleetError, recordServiceError } from '../../../lib/core/reconcile/api-errors.ts';
import { createHarness, toTime } from './reconcile-harness.ts';

describe('recordServiceError', () => {
  const recordError =
    (cause, isPermanent = false) =>
    (context) =>
      recordServiceError(context, cause, isPermanent);

  it('becomes persistent after 3 minutes, once, with the cause at that time', () => {
    const harness = createHarness().runStep(0, recordError('Timeout')).runStep(2.99, recordError('Throttling'));
    expect(harness.state.apiError).toEqual({ since: toTime(0), cause: 'Timeout', persistent: false });
    harness.runStep(3, recordError('AccessDenied')).runStep(4, recordError('Timeout', true));
    expect(harness.state.apiError).toEqual({ since: toTime(0), cause: 'AccessDenied', persistent: true });
    expect(harness.transcript).toEqual(['3 api_error']);
    expect(harness.getEvents('api_error')).toEqual([{ type: 'api_error' }]);
  });

  it('makes a permanent error persistent at once', () => {
    expect(createHarness().runStep(0, recordError('AccessDenied', true)).state.apiError.persistent).toBe(true);
  });

  it('restarts the 3 minutes after a successful observation', () => {
    const harness = createHarness().runStep(0, recordError('Timeout')).observe(2).runStep(3, recordError('Timeout'));
    expect(harness.state.apiError).toEqual({ since: toTime(3), cause: 'Timeout', persistent: false });
  });
});

describe('recordFleetError', () => {
  const recordError = (isPermanent) => (context) => recordFleetError(context, 'Timeout', isPermanent);

  it('pages after 3 minutes, and then daily', () => {
    const harness = createHarness();
    for (const minute of [0, 2.99, 3, 100, 1442.99, 1443]) harness.runStep(minute, recordError(false));
    expect(harness.transcript).toEqual(['3 api_error [PAGE failed]', '1443 api_error [PAGE failed]']);
    expect(harness.pendingEvents[0].notification.entries).toEqual([{ service: '_fleet', cause: 'Timeout' }]);
  });

  it('pages at once for a permanent error, and not again that day', () => {
    expect(createHarness().runStep(0, recordError(true)).runStep(100, recordError(true)).transcript).toEqual([
      '0 api_error [PAGE failed]',
    ]);
  });

  it('pages for an error that returns no sooner than an hour after the last page', () => {
    const harness = createHarness().runStep(0, recordError(true)).clearTranscript();
    harness.fleet.apiErrorSince = null;
    for (const minute of [10, 59.99, 60]) harness.runStep(minute, recordError(false));
    expect(harness.transcript).toEqual(['60 api_error [PAGE failed]']);
  });
});
