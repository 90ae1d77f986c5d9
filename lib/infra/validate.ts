import { Token } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';
import * as z from 'zod';

export function throwConstructError(scope: IConstruct, problem: string): never {
  throw new Error(`${scope.node.path}: ${problem}`);
}

/** Parses with a schema that the functions also use, so that what synthesizes is what they accept. */
export function validateProps<T>(scope: IConstruct, schema: z.ZodType<T>, input: unknown, description: string): T {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  return throwConstructError(scope, `${description} is not valid:\n${z.prettifyError(result.error)}`);
}

/** A token has no value until deployment, so `placeholder` is validated instead. */
export function replaceToken(value: string, placeholder = 'token'): string {
  return Token.isUnresolved(value) ? placeholder : value;
}
