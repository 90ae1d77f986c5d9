import { type IResource, Stack, Token, TokenComparison } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';
import { throwConstructError } from './validate.ts';

/** Throws if `resource` is in another account or region. An unresolved `env` is accepted, since it may match. */
export function requireSameEnvironment(
  scope: IConstruct,
  resource: Pick<IResource, 'env' | 'node'>,
  consequence: string,
  parts: readonly ('account' | 'region')[] = ['account', 'region'],
): void {
  const stack = Stack.of(scope);
  for (const part of parts) {
    const [expected, actual] = [stack[part], resource.env[part]];
    if (Token.compareStrings(expected, actual) === TokenComparison.DIFFERENT)
      throwConstructError(scope, `${resource.node.path} is in ${part} ${actual}, not ${expected}: ${consequence}`);
  }
}
