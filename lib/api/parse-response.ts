// A newer gate may send rule names, record types and fields that this client does not know. They must not break it.

import type * as z from 'zod';
import { parseJson } from '../common/json.ts';
import { parseStoredJson } from '../core/model/deserialize.ts';

/** An unknown string where the schema lists strings, or an unknown key. Any other issue is a malformed response. */
function isVersionSkew(issue: z.core.$ZodIssue): boolean {
  if (issue.code === 'invalid_value') return typeof issue.input === 'string';
  if (issue.code === 'invalid_union' && issue.discriminator)
    return typeof (issue.input as Record<string, unknown>)[issue.discriminator] === 'string';
  return issue.code === 'unrecognized_keys';
}

/** Treats every enum of `schema` as open. A newer gate sends every field, so its response needs no defaults. */
export function parseResponse<Schema extends z.ZodType>(
  schema: Schema,
  text: string,
  subject: string,
): z.output<Schema> {
  try {
    return parseStoredJson(schema, text, subject);
  } catch (error) {
    const value = parseJson(text);
    if (!schema.safeParse(value, { reportInput: true }).error?.issues.every(isVersionSkew)) throw error;
    return value as z.output<Schema>;
  }
}
