// Maps an IAM caller to a proposer. The request payload is never read.

import type { Proposer } from '../model/proposer.ts';
import { roleSchema, type Settings } from '../model/settings.ts';

/** An assumed role's ARN drops the role's path, so paths are left out on both sides. IAM's names ignore case. */
export function getPrincipal(arn: string): string {
  const [, partition, account, kind, resourcePath = ''] =
    /^arn:([\w-]+):(?:iam|sts)::(\d{12}):(assumed-role|role|user)\/(.+)$/.exec(arn) ?? [];
  if (!kind) return arn;
  const name = kind === 'assumed-role' ? resourcePath.split('/')[0] : resourcePath.split('/').at(-1);
  return `arn:${partition}:iam::${account}:${kind === 'user' ? 'user' : 'role'}/${name}`.toLowerCase();
}

/**
 * `gateArn` is the gate's own ARN: a permission set is matched in that account alone.
 * A caller that matches twice gets the less trusted role.
 */
export function identifyCaller(
  { proposers }: Pick<Settings, 'proposers'>,
  arn: string,
  gateArn: string,
): Proposer | undefined {
  const caller = getPrincipal(arn);
  const [, partition, , , account] = gateArn.split(':');
  const [, permissionSetPrefix] = /^(.+)_[0-9a-f]{16}$/.exec(caller) ?? [];
  const [match] = Object.entries(proposers)
    .filter(([, { principal, permissionSet }]) =>
      principal
        ? getPrincipal(principal) === caller
        : permissionSetPrefix === `arn:${partition}:iam::${account}:role/AWSReservedSSO_${permissionSet}`.toLowerCase(),
    )
    .sort(([, a], [, b]) => roleSchema.options.indexOf(a.role) - roleSchema.options.indexOf(b.role));
  return match && { name: match[0], role: match[1].role, services: match[1].services, arn };
}

/** A caller may lower its own trust, and never raise it. */
export function lowerToAgent(caller: Proposer): Proposer {
  return { ...caller, role: caller.role === 'operator' || caller.role === 'agent' ? 'agent' : 'viewer' };
}
