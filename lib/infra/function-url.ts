import { AnyPrincipal, Effect, PolicyDocument, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { CfnResourcePolicy, type FunctionUrl, FunctionUrlAuthType } from 'aws-cdk-lib/aws-lambda';
import type { GateFunction } from './gate-function.ts';

/**
 * Adds an IAM-authenticated URL to `api`, and denies every other invocation: its payload could name any caller.
 * The function must have no `AWS::Lambda::Permission`, because the two resource types overwrite each other.
 */
export function addExclusiveFunctionUrl(api: GateFunction): FunctionUrl {
  const { functionArn } = api.function;
  const statement = new PolicyStatement({
    sid: 'OnlyFunctionUrlInvokes',
    effect: Effect.DENY,
    principals: [new AnyPrincipal()],
    actions: ['lambda:InvokeFunction', 'lambda:InvokeAsync'],
    // The second ARN matches an invocation with a qualifier, such as `$LATEST`.
    resources: [functionArn, `${functionArn}:*`],
    // A direct invocation may omit the key, and `Bool` does not match an absent key.
    conditions: { BoolIfExists: { 'lambda:InvokedViaFunctionUrl': 'false' } },
  });
  new CfnResourcePolicy(api, 'ResourcePolicy', {
    resourceArn: functionArn,
    policyDocument: new PolicyDocument({ statements: [statement] }),
  });
  return api.function.addFunctionUrl({ authType: FunctionUrlAuthType.AWS_IAM });
}
