import { Stack, Token } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';
import { throwConstructError } from './validate.ts';

const ownersByApp = new WeakMap<IConstruct, Map<string, string>>();

/** Throws at synthesis if `name` is already reserved in `namespace`, which would otherwise fail at deployment. */
export function reserveUniqueName(owner: IConstruct, namespace: string, name: string, consequence: string): void {
  const owners = ownersByApp.get(owner.node.root) ?? new Map<string, string>();
  const key = JSON.stringify([namespace, name]);
  if (owners.has(key)) throwConstructError(owner, `${name} is already taken by ${owners.get(key)}. ${consequence}`);
  ownersByApp.set(owner.node.root, owners.set(key, owner.node.path));
}

/** Identifies the account and region. A stack without them is its own namespace. */
export function getEnvironmentKey(scope: IConstruct): string {
  const stack = Stack.of(scope);
  return Token.isUnresolved(stack.account) || Token.isUnresolved(stack.region) ? stack.node.path : stack.environment;
}
