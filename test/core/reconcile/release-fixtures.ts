// Starting points and steps for tests of releases. In each, v1 is confirmed.

import { diagnosisSchema } from '../../../lib/core/model/diagnosis.ts';
import { storeDiagnosis } from '../../../lib/core/reconcile/diagnosis.ts';
import {
  approveRequest,
  holdRollbacks,
  pauseService,
  revokeRelease,
} from '../../../lib/core/reconcile/operator-commands.ts';
import { createHarness, createInstanceFailure, deployRelease, fireAlarm } from './reconcile-harness.ts';

export const APPROVAL_POLICY = { restart: 'confirm', rollback: 'confirm' };
export const NO_PLAYBOOK = { playbook: false };

/** The alarm fires on v1 at minute 0, and is observed at minute 1. */
export const createFailingService = (policy = {}) => createHarness({ policy }).observe(1, fireAlarm(0));
/** v2 is deployed and observed at minute 0. */
export const createCandidate = (policy = {}, changes = {}) =>
  createHarness({ policy })
    .observe(0, { ...deployRelease('v2', 0), ...changes })
    .clearTranscript();
/** The alarm fires on v2 at minute 2, and is observed at minute 3. */
export const createFailingCandidate = (policy = {}) => createCandidate(policy).observe(3, fireAlarm(2));
/** v2 arrived at minute 0, and was confirmed at minute 10. */
export const createConfirmedSuccessor = (policy = {}) => createCandidate(policy).observe(10).clearTranscript();

// Changes for `observe`.
export const withProof = (invoked, images = {}) => ({ details: { soakEvidence: { invoked, images } } });
export const withCrash = (minute) => ({
  details: { instanceFailures: ['a', 'b', 'c'].map((id) => createInstanceFailure(id, minute)) },
});
export const withAvailability = (release, status, images = []) => ({
  details: { releases: new Map([[release, { status, images }]]) },
});

// Steps for `runStep`.
export const approveLatest = (context) => approveRequest(context, context.state.approvalRequests.at(-1).id, 'ops');
export const holdForMigration = (context) => holdRollbacks(context, 'ci', 'migration');
export const pauseIndefinitely = (context) => pauseService(context, { by: 'ops', reason: 'work', until: null });
export const revokeAsOperator = (release) => (context) => revokeRelease(context, release, 'ops');

export const createLogSource = (source) => ({ source, trust: 'untrusted', lines: 2 });
export const storeSampleDiagnosis =
  (outcome = 'diagnosed') =>
  (context) =>
    storeDiagnosis(
      context,
      context.state.incident?.id,
      diagnosisSchema.parse({
        outcome,
        by: 'forged',
        summary: 'acme is down',
        sources: ['/shop', '/other'].map(createLogSource),
        evidence: ['/shop', '/other'].map((source) => ({ source, text: 'acme refused', count: 2 })),
      }),
      ['acme'],
    );

export const getConfirmedReleases = ({ state }) => state.confirmed.map(({ release }) => release);
/** The transcript's decisions, without their minute and notification. */
export const getDecisions = (harness) =>
  harness.getTranscript('decision').map((line) => line.replace(/^\S+ decision | \[.*/g, ''));
