import { createInterface } from 'node:readline/promises';

/** Returns `true` only for "y" or "yes". Ctrl-C and Ctrl-D return `false`. */
export async function promptForConfirmation(prompt: string): Promise<boolean> {
  using terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  const answer = await Promise.race([terminal.question(`${prompt} [y/N] `).catch(() => ''), closed]);
  return /^y(es)?$/i.test(answer.trim());
}
