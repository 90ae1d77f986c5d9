import type { BaseService } from 'aws-cdk-lib/aws-ecs';
import type { Alias } from 'aws-cdk-lib/aws-lambda';
import { Construct, type IConstruct } from 'constructs';
import { throwConstructError } from '../infra/validate.ts';
import type { TargetConstruct } from './construct-base.ts';
import { TARGET_KINDS, type TargetKind } from './definitions.ts';
import { ecsConstruct } from './ecs/construct.ts';
import type { NamedService } from './ecs/definition.ts';
import { lambdaConstruct } from './lambda/construct.ts';
import type { NamedAlias } from './lambda/definition.ts';

export type { NamedAlias, NamedService };
export type ProtectableConstruct = BaseService | Alias;
export type Protectable = ProtectableConstruct | NamedService | NamedAlias;
type NamedTarget = Partial<Record<TargetKind, Readonly<Record<string, string>>>>;

const CONSTRUCTS: Record<TargetKind, TargetConstruct<NamedTarget>> = { ecs: ecsConstruct, lambda: lambdaConstruct };

/** Reduces `target` to its names, and has CloudFormation retain the releases that it would otherwise delete. */
export function resolveTarget(
  scope: IConstruct,
  target: Protectable,
): { kind: TargetKind; named: NamedTarget; identity: string } {
  for (const kind of TARGET_KINDS) {
    if (Construct.isConstruct(target)) {
      const named = CONSTRUCTS[kind].resolveConstruct(target);
      if (named) return { kind, named, identity: target.node.path };
    } else if (kind in target)
      return { kind, named: target, identity: CONSTRUCTS[kind].validateNamedTarget(scope, target) };
  }
  throwConstructError(
    scope,
    'the target must be an ecs.BaseService or a lambda.Alias that this app defines. A bare function has nothing to ' +
      'roll back: use addAlias(). Give an imported target by name: { ecs, family, roles } or { lambda }.',
  );
}
