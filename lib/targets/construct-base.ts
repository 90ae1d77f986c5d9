import { CfnResource, RemovalPolicy } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';

export interface TargetConstruct<NamedTarget> {
  /** Returns the names of `construct` and retains its releases, or returns `undefined` if it is of another kind. */
  resolveConstruct(construct: unknown): NamedTarget | undefined;
  /** Throws if `target` lacks a prop that the executor role needs. Returns its text for a duplicate-target error. */
  validateNamedTarget(scope: IConstruct, target: NamedTarget): string;
}

/** An imported release has no resource here, and so nothing that CloudFormation could delete. */
export function retainRelease(release: IConstruct): void {
  const resource = release.node.defaultChild;
  if (CfnResource.isCfnResource(resource)) resource.applyRemovalPolicy(RemovalPolicy.RETAIN);
}
