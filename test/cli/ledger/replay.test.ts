import { spawnSync } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { computeSha256 } from '../../../lib/common/hash.ts';
import { createTempDirectory, runHealgate } from '../healgate.ts';

const LEDGER = 'test/fixtures/format-1/ledger';

/** Copies the ledger and applies `editLine` to the chain of `service`. `rehash` recomputes its hashes and head. */
function copyEditedLedger(service, editLine, rehash) {
  const directory = createTempDirectory();
  cpSync(LEDGER, directory, { recursive: true });
  const path = join(directory, `${service}.jsonl`);
  let lines = readFileSync(path, 'utf8').trimEnd().split('\n').map(editLine);
  if (rehash) {
    let hash = '0'.repeat(64);
    lines = lines.map((line) => {
      const linked = JSON.stringify({ ...JSON.parse(line), prev: hash });
      hash = computeSha256(linked);
      return linked;
    });
    const heads = JSON.parse(readFileSync(join(directory, 'heads.json'), 'utf8'));
    writeFileSync(join(directory, 'heads.json'), JSON.stringify({ ...heads, [service]: { ...heads[service], hash } }));
  }
  writeFileSync(path, `${lines.join('\n')}\n`);
  return directory;
}
const zeroBudget = (line) => line.replace('"restartBudget":2', '"restartBudget":0');

describe('ledger replay', () => {
  const runReplay = (...args) => {
    const { status, stdout } = runHealgate(['ledger', 'replay', ...args, '--json']);
    return { status, ...JSON.parse(stdout) };
  };

  it('agrees with every decision, and reports healthy restarts, denials and time to heal', () => {
    expect(runReplay(LEDGER)).toMatchObject({
      status: 0,
      disagreements: { count: 0 },
      healthyRestarts: { listed: [{ proposer: 'operator', id: expect.stringMatching(/^billing/) }] },
      denials: [{ proposer: 'agent', rule: 'no_incident', count: 2 }],
      timeToHeal: { incidents: 2, max: 420 },
    });
  });

  it('finds a decision that contradicts its policy in a rehashed ledger', () => {
    const { status, disagreements } = runReplay(copyEditedLedger('billing', zeroBudget, true));
    expect(status).toBe(1);
    expect(disagreements.listed[0]).toMatchObject({
      recorded: { decision: 'allow' },
      replayed: { rule: 'restart_budget' },
    });
  });

  it('exits 1 on a ledger that fails verification', () => {
    expect(runHealgate(['ledger', 'replay', copyEditedLedger('billing', zeroBudget)]).status).toBe(1);
  });

  it('lists the decisions that --config would change', () => {
    const yaml =
      'storm: { services: 2 }\nservices: { checkout: { ecs: { cluster: c, service: s }, rollback: confirm } }';
    const { status, config } = runReplay(LEDGER, '--config', join(createTempDirectory({ yaml }), 'yaml'));
    expect(status).toBe(0);
    expect(config.differences.listed).toMatchObject([{ action: 'rollback', replayed: { rule: 'high_impact' } }]);
    expect(config.leftOut).toContain('search');
  });

  it('allows an action if a higher storm limit would not have been reached', () => {
    const yaml = 'storm: { services: 50 }\nservices: { mail: { ecs: { cluster: c, service: s } } }';
    const { differences } = runReplay(LEDGER, '--config', join(createTempDirectory({ yaml }), 'yaml')).config;
    expect(differences.listed).toMatchObject([{ recorded: { rule: 'storm' }, replayed: { decision: 'allow' } }]);
  });
});

it("the manual's check with sha256sum and jq passes a ledger, and fails an edited one", () => {
  const [script] = /# check-chain\.sh[^`]+/.exec(readFileSync('docs/ledger.md', 'utf8'));
  const runCheckScript = (directory) =>
    spawnSync('sh', ['-c', script, 'check', directory, 'billing'], { encoding: 'utf8' }).stdout;
  const lastEdited = copyEditedLedger('billing', (line, index, all) => (index === all.length - 1 ? `${line} ` : line));
  expect([
    runCheckScript(LEDGER),
    runCheckScript(copyEditedLedger('billing', zeroBudget)).slice(0, 6),
    runCheckScript(lastEdited),
  ]).toEqual(['consistent\n', 'broken', 'the head differs\n']);
});
