import type { Target, TargetKind } from './definitions.ts';
import type { TargetDiscovery } from './discovery-base.ts';
import { createEcsInspection, ecsDiscovery } from './ecs/discovery.ts';
import { lambdaDiscovery } from './lambda/discovery.ts';

export const createTargetInspection = () => ({ ...createEcsInspection() });
export type TargetInspection = ReturnType<typeof createTargetInspection>;

export const TARGET_DISCOVERIES: Record<TargetKind, TargetDiscovery<Target, TargetInspection>> = {
  ecs: ecsDiscovery,
  lambda: lambdaDiscovery,
};
