// Simulated fleets, with the names and roles that the SDK adapters expect of real ones.

import { type ScenarioInput, scenarioSchema } from '../../lib/sim/scenario.ts';
import { Simulation } from '../../lib/sim/simulation.ts';
import { ROLE_ARN } from '../aws/identity.ts';

/** Returns services `s0`, `s1` and so on. Each is an ECS service with its own family, unless `isAlias(index)`. */
export function buildFleet(count: number, isAlias = (_index: number) => false): ScenarioInput['services'] {
  const buildSpec = (index: number) =>
    isAlias(index) ? { kind: 'lambda' as const, release: '1' } : { release: `s${index}:1` };
  return Object.fromEntries(Array.from({ length: count }, (_, index) => [`s${index}`, buildSpec(index)]));
}

/** Runs a simulation to the start of `scenario`, when each service has a confirmed release. */
export function startSimulation(scenario: Partial<ScenarioInput>, seed: number): Promise<Simulation> {
  const simulation = new Simulation(scenarioSchema.parse({ duration: '1d', ...scenario }), seed);
  for (const [name, policy] of simulation.cloud.parameters) {
    const roles = { executorRole: `${ROLE_ARN}/executor/${name}`, logReaderRole: `${ROLE_ARN}/log-reader/${name}` };
    simulation.cloud.parameters.set(name, JSON.stringify({ ...JSON.parse(policy), ...roles }));
  }
  return simulation.run(0);
}
