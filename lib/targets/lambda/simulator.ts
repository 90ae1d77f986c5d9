import { blockAllActions } from '../../core/model/proposal.ts';
import type { ServiceSpec } from '../../sim/scenario.ts';
import type { TargetSimulator } from '../types.ts';
import type { LambdaTarget } from './definition.ts';

export const lambdaSimulator: TargetSimulator<LambdaTarget, ServiceSpec> = {
  getServiceName: (target) => target.function,
  createSimulatedTarget: (name, { traffic }) => ({
    target: { kind: 'lambda', function: name, alias: 'live' },
    permittedActions: ['rollback'],
    defaultRollout: '0s',
    hasTraffic: traffic,
    supportsWeights: true,
    usesCompareAndSwap: true,
    describeRollout: (_deployment, isWeighted) => ({
      deployedAt: null,
      changedAt: null,
      rolloutPhase: isWeighted ? 'IN_PROGRESS' : null,
      blockedActions: blockAllActions(isWeighted ? 'weighted' : null),
    }),
    describeRelease: (_release, isRetired) => ({ status: isRetired ? 'missing' : 'active', images: [] }),
  }),
};
