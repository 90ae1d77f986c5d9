// The state file and the policy file of `healgate gate`.

import * as z from 'zod';
import { parseJson } from '../../common/json.ts';
import type { StateFacts } from '../../core/decision/facts.ts';
import { permissionSchema } from '../../core/model/policy.ts';
import { grantSchema } from '../../core/model/settings.ts';
import { getInputName, readText } from '../../files/input.ts';
import { MAX_DOCUMENT_BYTES, parseDocumentText } from '../document.ts';

const releaseSchema = z.string('must be text, the name of a release').regex(/\S/, 'is empty');
const COUNT_MESSAGE = 'must be a whole number, 0 or more';
const countSchema = z.int(COUNT_MESSAGE).min(0, COUNT_MESSAGE);

const stateFileSchema = z.object({
  current: releaseSchema,
  last_confirmed: releaseSchema,
  restarts_used: countSchema,
  restart_budget: countSchema,
});

export const policyFileSchema = z.strictObject({
  proposers: z.record(z.string().min(1), grantSchema),
  restart: permissionSchema.default('auto'),
  rollback: permissionSchema.default('auto'),
});
export type PolicyFile = z.output<typeof policyFileSchema>;

export async function readState(path: string): Promise<StateFacts> {
  const text = await readText(path, MAX_DOCUMENT_BYTES);
  if (parseJson(text) === undefined) throw new Error(`${getInputName(path)}: the state is not JSON`);
  // JSON allows tabs between tokens, and YAML does not.
  const state = parseDocumentText(getInputName(path), text.replaceAll('\t', ' '), stateFileSchema);
  return {
    live: state.current,
    confirmed: state.last_confirmed,
    restartsUsed: state.restarts_used,
    restartBudget: state.restart_budget,
  };
}
