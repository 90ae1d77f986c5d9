// Checks a finished simulation against promises P1 to P8. The inputs are the services' ground truth, the scenario,
// the calls that the cloud received and the notices delivered. The ledger is a claim that is checked against those.

import { FLEET } from '../../core/model/resource-names.ts';
import type { Simulation } from '../simulation.ts';
import { checkApprovals, checkPermittedActions, checkRecordedActions, checkRestartBudget } from './actions.ts';
import { buildCheckContexts, type Check, getFaultFreeMs } from './context.ts';
import { checkFailClosed } from './fail-closed.ts';
import { checkChain } from './ledger.ts';
import { checkHealthyServicePages, checkRepeatedPages, checkSilentOutages } from './paging.ts';
import { checkRollbackTargets, checkUnattendedRollbacks } from './rollbacks.ts';
import { checkUnsentNotices, checkWriteVolume } from './volume.ts';

export interface InvariantViolation {
  readonly promise: string;
  readonly service: string;
  readonly what: string;
}

const CHECKS: Record<string, readonly Check[]> = {
  P1: [checkPermittedActions],
  P2: [checkApprovals],
  P3: [checkRestartBudget],
  P4: [checkRollbackTargets, checkUnattendedRollbacks],
  P5: [checkRecordedActions],
  P6: [({ simulation, service, faultFreeMs }) => checkChain(simulation, service.name, faultFreeMs)],
  P7: [checkFailClosed],
  P8: [checkSilentOutages, checkHealthyServicePages, checkRepeatedPages, checkUnsentNotices, checkWriteVolume],
};

export function findViolations(simulation: Simulation): InvariantViolation[] {
  const violations = [...checkChain(simulation, FLEET, getFaultFreeMs(simulation))].map((what) => ({
    promise: 'P6',
    service: FLEET,
    what,
  }));
  for (const context of buildCheckContexts(simulation))
    for (const [promise, checks] of Object.entries(CHECKS))
      for (const check of checks)
        for (const what of check(context)) violations.push({ promise, service: context.service.name, what });
  return violations;
}
