import { Alias } from 'aws-cdk-lib/aws-lambda';
import { throwConstructError } from '../../infra/validate.ts';
import { retainRelease, type TargetConstruct } from '../construct-base.ts';
import type { NamedAlias } from './definition.ts';

export const lambdaConstruct: TargetConstruct<NamedAlias> = {
  resolveConstruct(alias) {
    if (!(alias instanceof Alias)) return undefined;
    if (alias.version.version === '$LATEST') {
      throwConstructError(
        alias,
        'points at $LATEST, which each deployment overwrites, so no rollback is possible. Use currentVersion.',
      );
    }
    retainRelease(alias.version);
    return { lambda: { function: alias.lambda.functionName, alias: alias.aliasName } };
  },
  validateNamedTarget: (_scope, target) => JSON.stringify(target),
};
