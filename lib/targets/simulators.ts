import type { ServiceSpec } from '../sim/scenario.ts';
import type { Target, TargetKind } from './definitions.ts';
import { ecsSimulator } from './ecs/simulator.ts';
import { lambdaSimulator } from './lambda/simulator.ts';
import type { TargetSimulator } from './types.ts';

export const TARGET_SIMULATORS: Record<TargetKind, TargetSimulator<Target, ServiceSpec>> = {
  ecs: ecsSimulator,
  lambda: lambdaSimulator,
};
