import type { ActionRequest } from '../core/model/action-request.ts';
import type { Actuator, Targets } from '../healing/ports.ts';
import type { Credentials } from '../sdk/clients.ts';
import type { Target, TargetKind } from './definitions.ts';
import { createEcsActuator, createEcsAdapter } from './ecs/adapter.ts';
import { createLambdaActuator, createLambdaAdapter } from './lambda/adapter.ts';
import type { DescribeResult, TargetAdapter } from './types.ts';

type ActuatorFactory = (request: ActionRequest, target: never, credentials: Credentials) => Actuator;

/** Separate from the adapters, so that only the executor's bundle contains the mutating calls. */
export function createActuator(request: ActionRequest, credentials: Credentials): Actuator {
  const factories: Record<TargetKind, ActuatorFactory> = { ecs: createEcsActuator, lambda: createLambdaActuator };
  return factories[request.target.kind](request, request.target as never, credentials);
}

export function createTargetsPort(): Targets {
  const adapters: Record<TargetKind, TargetAdapter<Target>> = {
    ecs: createEcsAdapter(),
    lambda: createLambdaAdapter(),
  };
  return {
    async describe(targets) {
      const results = new Map<Target | undefined, DescribeResult>();
      await Promise.all(
        [...Map.groupBy(targets, ({ kind }) => kind)].map(async ([kind, group]) => {
          for (const [index, result] of (await adapters[kind].describeTargets(group)).entries())
            results.set(group[index], result);
        }),
      );
      return targets.map((target) => results.get(target) ?? null);
    },
    listInstanceFailures: async (target) => (await adapters[target.kind].listInstanceFailures?.(target)) ?? [],
    describeRelease: (target, release) => adapters[target.kind].describeRelease(target, release),
    getSoakEvidence: (target, ...args) => adapters[target.kind].getSoakEvidence(target, ...args),
  };
}
