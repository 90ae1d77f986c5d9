import { expect, it } from 'vitest';
import { runHealgate } from '../healgate.ts';

it('the demo shows a restart, a rollback, an escalation and the ledger, and says that it is simulated', () => {
  const { status, stdout, stderr } = runHealgate(['demo']);
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  for (const part of [
    'simulated',
    'restart of v1 worked',
    'rollback to v1 worked',
    'escalated: the restart budget',
    'The ledger',
  ]) {
    expect(stdout).toContain(part);
  }
});
