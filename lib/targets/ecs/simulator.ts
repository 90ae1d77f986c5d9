import { blockAllActions } from '../../core/model/proposal.ts';
import type { ServiceSpec } from '../../sim/scenario.ts';
import type { TargetSimulator } from '../types.ts';
import type { EcsTarget } from './definition.ts';

export const CLUSTER = 'simulated';

export const ecsSimulator: TargetSimulator<EcsTarget, ServiceSpec> = {
  getServiceName: ({ service }) => service,
  createSimulatedTarget: (name, { controller, tasks }) => ({
    target: { kind: 'ecs', cluster: CLUSTER, service: name },
    permittedActions: controller === 'ecs' ? ['restart', 'rollback'] : [],
    instances: { count: tasks, failureCauses: { 'exit-1': 'exit code 1', 'health-check': 'failed its health check' } },
    defaultRollout: '2m',
    hasTraffic: true,
    describeRollout: ({ at, rolledOut }) => ({
      deployedAt: at,
      changedAt: at,
      rolloutPhase: rolledOut ? 'COMPLETED' : 'IN_PROGRESS',
      blockedActions: blockAllActions(controller === 'ecs' ? null : 'controller'),
    }),
    describeRelease: (image, isRetired, digest) => ({
      status: isRetired ? 'inactive' : 'active',
      images: [{ image, digest }],
    }),
  }),
};
