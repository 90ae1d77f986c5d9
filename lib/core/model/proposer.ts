import * as z from 'zod';
import { roleSchema } from './settings.ts';

/** Derived from the source queue or the IAM caller, never from a payload. */
export const proposerSchema = z.strictObject({
  name: z.string(),
  role: z.enum([...roleSchema.options, 'triage', 'advisor']).nullable(),
  services: z.array(z.string()).optional(),
  /** The IAM ARN of an external caller. */
  arn: z.string().optional(),
});
export type Proposer = z.output<typeof proposerSchema>;

export const TRIAGE: Proposer = { name: 'triage', role: 'triage' };
export const ADVISOR: Proposer = { name: 'advisor', role: 'advisor' };

export function mayPropose({ role }: Proposer): boolean {
  return role === 'triage' || role === 'advisor' || role === 'agent' || role === 'operator';
}

/** These roles read text that a failing service wrote, so taint depends only on `role`. */
export function isTainted({ role }: Proposer): boolean {
  return role === 'advisor' || role === 'agent';
}

export function isInScope({ services }: Proposer, service: string | null): boolean {
  return services === undefined || (service !== null && services.includes(service));
}

export function formatProposer({ name, arn }: Proposer): string {
  return arn ? `${name} (${arn})` : name;
}
