import { Fn, Token } from 'aws-cdk-lib';
import { CfnParameter } from 'aws-cdk-lib/aws-ssm';
import type { Construct } from 'constructs';
import { computeSha256 } from '../common/hash.ts';
import { throwConstructError } from './validate.ts';

const MAX_BYTES = 8192;
const ESCAPED_BRACE = '\\u007b';

/** An SSM parameter that holds `value` as JSON. A token that may hold any text must go through `escapeToken`. */
export function createJsonParameter(scope: Construct, id: string, name: string, value: object): CfnParameter {
  // SSM rejects `{{`, which JSON has only inside strings.
  const json = JSON.stringify(value).replaceAll('{{', `{${ESCAPED_BRACE}`);
  const byteCount = Buffer.byteLength(json);
  if (byteCount > MAX_BYTES) {
    const problem = `${name} would be ${byteCount} bytes, and the SSM limit is ${MAX_BYTES}.`;
    throwConstructError(scope, `${problem} Use fewer or shorter names.`);
  }
  // Intelligent-Tiering is free up to 4 KB, and the size is unknown until tokens are resolved.
  const parameter = new CfnParameter(scope, id, { name, type: 'String', tier: 'Intelligent-Tiering', value: json });
  // If moving the construct changed the logical id, CloudFormation would create the name a second time, and fail.
  parameter.overrideLogicalId(`Healgate${id}${computeSha256(name).slice(0, 12)}`);
  return parameter;
}

/** Has CloudFormation escape a token's value for a JSON string, which `Stack.toJsonString` does not. */
export function escapeToken(text: string): string {
  if (!Token.isUnresolved(text)) return text;
  const replaceInToken = (source: string, from: string, to: string): string => Fn.join(to, Fn.split(from, source));
  return replaceInToken(replaceInToken(replaceInToken(text, '\\', '\\\\'), '"', '\\"'), '{', ESCAPED_BRACE);
}
