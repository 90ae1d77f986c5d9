// The subset of IAM's policy language that the executor role uses.

import * as z from 'zod';

const stringListSchema = z.union([z.string(), z.array(z.string())]).transform((value) => [value].flat());
const statementSchema = z.object({
  Effect: z.string(),
  Action: stringListSchema.default([]),
  Resource: stringListSchema.default([]),
  Condition: z.record(z.string(), z.record(z.string(), z.unknown())).default({}),
});
export const policyDocumentSchema = z.object({ Statement: z.union([statementSchema, z.array(statementSchema)]) });

export type Statement = z.output<typeof statementSchema>;

/** With IAM's wildcards, `*` and `?`. Only the last `*` backtracks, so the time is never exponential. */
export function matchesPattern(pattern: string, text: string): boolean {
  let [cursor, index, starIndex, retryIndex] = [0, 0, -1, 0];
  while (index < text.length) {
    if (pattern[cursor] === '*') [starIndex, retryIndex] = [cursor++, index];
    else if (pattern[cursor] === '?' || pattern[cursor] === text[index]) [cursor, index] = [cursor + 1, index + 1];
    else if (starIndex >= 0) [cursor, index] = [starIndex + 1, ++retryIndex];
    else return false;
  }
  return /^\**$/.test(pattern.slice(cursor));
}

/** Reads the Allow statements, and of their conditions only those on the ARN keys in `context`. */
export function isActionAllowed(
  statements: readonly Statement[],
  action: string,
  resource: string,
  context: Readonly<Record<string, string>> = {},
): boolean {
  const matchesCondition = ([operator, keys]: [string, Record<string, unknown>]): boolean =>
    Object.entries(context).every(([key, arn]) => {
      const patterns = stringListSchema.safeParse(keys[key]).data;
      return !patterns || patterns.some((pattern) => matchesPattern(pattern, arn)) !== operator.includes('Not');
    });
  return statements.some(
    ({ Effect, Action, Resource, Condition }) =>
      Effect === 'Allow' &&
      Action.some((pattern) => matchesPattern(pattern.toLowerCase(), action.toLowerCase())) &&
      Resource.some((pattern) => matchesPattern(pattern, resource)) &&
      Object.entries(Condition).every(matchesCondition),
  );
}
