// The input of the CDK app of `healgate deploy`. The CLI imports this module, so it must not import the CDK.

import * as z from 'zod';
import { configSchema } from '../core/model/config.ts';
import { GATE_STACK } from '../core/model/resource-names.ts';

export const PLAN_FILE = 'plan.json';

/** Stack descriptions that identify healgate's stacks. If one changes, `deploy` rejects existing stacks. */
export const STACK_MARKERS = {
  gate: 'healgate: automatic remediation behind a policy gate',
  services: 'healgate: the policies and roles of protected services',
} as const;

/** 40 policies of SSM's maximum size fit a 1 MB template, so no policy change can force a service to move. */
export const SERVICES_PER_STACK = 40;

const SERVICE_STACK_PREFIX = `${GATE_STACK}-Services-`;

export const planSchema = z.strictObject({
  env: z.strictObject({ account: z.string(), region: z.string() }),
  config: configSchema,
  /** By service name, the props that its `Protection`'s target needs and the config omits. */
  definitions: z.record(z.string(), z.record(z.string(), z.unknown())),
  /** The names of the services in each stack. */
  stacks: z.record(z.string(), z.array(z.string())),
});

export type DeploymentPlan = z.output<typeof planSchema>;

export function isServiceStack(name: string): boolean {
  return name.startsWith(SERVICE_STACK_PREFIX) && /^[1-9]\d*$/.test(name.slice(SERVICE_STACK_PREFIX.length));
}

/**
 * A deployed service keeps its stack, since two stacks cannot own one parameter. A new service goes to the first stack
 * with capacity. An emptied stack stays in the result, so that the deployment removes its services.
 */
export function assignStacks(
  services: readonly string[],
  deployed: DeploymentPlan['stacks'],
): DeploymentPlan['stacks'] {
  const unassigned = new Set(services);
  const stacks = Object.fromEntries(
    Object.entries(deployed).map(([stack, members]) => [stack, members.filter((name) => unassigned.delete(name))]),
  );
  const newServices = [...unassigned];
  for (let number = 1; newServices.length > 0; number++) {
    const members = stacks[SERVICE_STACK_PREFIX + number] ?? [];
    stacks[SERVICE_STACK_PREFIX + number] = [...members, ...newServices.splice(0, SERVICES_PER_STACK - members.length)];
  }
  return stacks;
}
