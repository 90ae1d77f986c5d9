import { spawnSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { decide, parseProposal } from '../lib/core-exports.ts';

const restart = { source: 'bot', action: 'restart' };
const buildRollback = (target) => ({ source: 'bot', action: 'rollback', target });

it('healgate/core decides with neither the CDK nor the SDK', () => {
  const hook = `export function resolve(name, context, next) { if (!name.startsWith('.') && /aws|constructs/.test(name)) throw new Error(name); return next(name, context); }`;
  const program = `
    (await import('node:module')).register(${JSON.stringify(`data:text/javascript,${hook}`)});
    const { decide, parseProposal } = await import('healgate/core');
    const facts = { live: 'v3', confirmed: 'v1', restartsUsed: 0, restartBudget: 2 };
    console.log(['{"source":"a","action":"restart"}', '{'].map((line) => decide(parseProposal(line), facts).decision).join());`;
  const { stdout } = spawnSync(process.execPath, ['--input-type=module', '--eval', program], { encoding: 'utf8' });
  expect(stdout).toBe('allow,deny\n');
});

it('decide denies on invalid facts, and checks the role if facts.proposer is set', () => {
  const facts = { live: 'v3', confirmed: '', restartsUsed: 0, restartBudget: 2 };
  const getRule = (proposal, overrides) =>
    decide(parseProposal(`\ufeff${JSON.stringify(proposal)}`), { ...facts, ...overrides }).rule;
  expect(getRule(restart, { restartBudget: undefined })).toBe('restart_budget');
  expect(getRule(buildRollback(''))).toBe('rollback_target');
  expect(getRule(restart, { proposer: { name: 'wall', role: 'viewer' } })).toBe('role');
});
