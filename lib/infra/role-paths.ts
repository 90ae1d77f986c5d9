import { Stack } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';

export type FunctionName = 'triage' | 'advisor' | 'gate' | 'api' | 'executor';

/** `executor` and `log-reader` hold the roles that protected services bring; `function/*` holds the gate's own. */
type RolePurpose = 'executor' | 'log-reader' | `function/${FunctionName}`;

/** Roles find each other by path, so that no stack refers to another. IAM is global: the region keeps gates apart. */
export function getRolePath(scope: IConstruct, purpose: RolePurpose): string {
  return `/healgate/${Stack.of(scope).region}/${purpose}/`;
}

/** The ARN pattern of every role with this purpose. */
export function getRoleArnPattern(scope: IConstruct, purpose: RolePurpose): string {
  const { partition, account } = Stack.of(scope);
  return `arn:${partition}:iam::${account}:role${getRolePath(scope, purpose)}*`;
}
