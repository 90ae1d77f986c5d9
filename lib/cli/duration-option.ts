import { createDurationSchema, parseDurationMs } from '../common/duration.ts';

/** Returns milliseconds. Not a commander option parser, because every command would then load zod at startup. */
export function parseDurationOption(option: string, text: string, maxDuration: string): number {
  const { error } = createDurationSchema('1s', maxDuration).safeParse(text);
  if (error) throw new Error(`${option} ${error.issues[0]?.message}`);
  return parseDurationMs(text);
}
