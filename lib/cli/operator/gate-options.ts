import type { AccountOptions } from '../../client/account.ts';

/** Options shared by the commands that call a deployed gate. */
export interface GateOptions extends AccountOptions {
  readonly json?: boolean;
}
