import { describe, expect, it } from 'vitest';
import { serviceStatusSchema } from '../../../lib/api/status.ts';
import { createSimulatedClient } from '../../../lib/client/in-process.ts';
import { getRoleArn } from '../../../lib/sim/identities.ts';
import { scenarioSchema } from '../../../lib/sim/scenario.ts';
import { Simulation } from '../../../lib/sim/simulation.ts';
import { createSimulation, minutesToMs, summarizeSimulation } from '../../sim/simulation-harness.ts';
import { startFakeGate } from '../fake-gate.ts';

const hang = { at: '10m', fault: 'hang' };
const v2 = { at: '10m', deploy: 'v2' };
const TEST_OPTIONS = { timeout: 60_000 };
const matchOutput = (status, text) => ({ status, stdout: expect.stringContaining(text) });
const getSuggestedCommands = ({ stdout }) =>
  [...stdout.matchAll(/(?:^ {2}|&& )healgate ([\w .-]+\w)/gm)].map(([, text]) => text);

describe('the operator commands', TEST_OPTIONS, () => {
  it("show an agent's reasons, taint and escaped note, and approve only once", async () => {
    const simulation = await createSimulation([hang], { policy: { playbook: false } }).run(minutesToMs(14));
    const runCli = await startFakeGate(simulation);
    const proposed = await runCli(['propose', 'shop', 'restart', '--note', 'a\u001b[2J\u202e\nb'], 'agent');
    expect(proposed).toMatchObject(matchOutput(1, 'needs a person'));
    const status = await runCli('status shop');
    const [approve] = getSuggestedCommands(status);
    expect((await runCli(approve, 'viewer')).status).toBe(2);
    const approved = await runCli(approve);
    expect(approved).toMatchObject(matchOutput(0, 'allowed the restart of v1'));
    expect(approved.stderr).toMatch(/\(tainted\)\n {2}TAINTED.*\n.*does not know what it read\n {2}its note.*b"\n/);
    for (const raw of ['\u001b', '\u202e']) expect(status.stdout + approved.stderr).not.toContain(raw);
    expect((await runCli(approve)).status).toBe(1);
    expect(summarizeSimulation(await simulation.run(minutesToMs(16))).actionSummaries).toEqual(['840 restart v1']);
  });

  it("show the advisor's diagnosis, sources and evidence, escaped and marked untrusted", async () => {
    const logged = { at: '11m', log: 'ERROR out of memory \u202e' };
    const runCli = await startFakeGate(
      await createSimulation([hang, logged], { policy: { playbook: false } }).run(minutesToMs(15)),
    );
    const status = await runCli('status shop');
    expect(status.stdout).toMatch(/diagnosis +untrusted: ".*memory/i);
    const incident = await runCli('incident shop', 'viewer');
    expect(incident.stdout).toMatch(/incident opened.*Evidence, untrusted:.*ERROR out of memory/s);
    expect(incident.stdout).not.toContain('\u202e');
    expect((await runCli(getSuggestedCommands(status)[0])).stderr).toMatch(
      /it read .*\(untrusted, \d+ line.*diagnosis, untrusted/s,
    );
  });

  async function runIncidentAfterDeniedProposal(command) {
    const runCli = await startFakeGate(await createSimulation([hang]).run(minutesToMs(14)));
    await runCli(['propose', 'shop', 'restart', '--note', 'the pool is exhausted'], 'agent');
    return runCli(command, 'viewer');
  }

  it("show an agent's note in incident --json", async () => {
    expect(await runIncidentAfterDeniedProposal('incident shop --json')).toMatchObject(
      matchOutput(0, 'the pool is exhausted'),
    );
  });

  it("show an agent's note in incident's text output", async () => {
    expect(await runIncidentAfterDeniedProposal('incident shop')).toMatchObject(
      matchOutput(0, 'the pool is exhausted'),
    );
  });

  it('reject an action, and accept the proposal that status suggests', async () => {
    const runCli = await startFakeGate(
      await createSimulation([hang], { policy: { restart: 'confirm' } }).run(minutesToMs(14)),
    );
    const [, reject] = getSuggestedCommands(await runCli('status shop'));
    expect(await runCli(`${reject} --reason no`)).toMatchObject(matchOutput(0, 'reject by operator'));
    expect((await runCli(reject)).status).toBe(1);
    expect(await runCli(getSuggestedCommands(await runCli('status shop'))[0])).toMatchObject(
      matchOutput(0, 'allowed the restart of v1'),
    );
  });

  it('reset an exhausted budget as status suggests', async () => {
    const simulation = await createSimulation([{ at: '10m', fault: 'dependency', for: '2h' }]).run(minutesToMs(45));
    const runCli = await startFakeGate(simulation);
    const commands = getSuggestedCommands(await runCli('status shop'));
    expect(commands).toEqual(['reset-budget shop', 'resume shop']);
    for (const text of commands) expect((await runCli(text)).status).toBe(0);
    expect(summarizeSimulation(await simulation.run(minutesToMs(47))).actionSummaries).toHaveLength(3);
  });

  it('pause, hold and revoke', async () => {
    const runCli = await startFakeGate(await createSimulation([v2]).run(minutesToMs(30)));
    expect((await runCli('pause --reason x')).status).toBe(2);
    await runCli('pause --fleet --reason drill --for 2h');
    expect(await runCli('status')).toMatchObject(matchOutput(0, 'The fleet is paused: drill; for another 2h'));
    expect(await runCli('propose shop restart')).toMatchObject(matchOutput(1, '(paused)'));
    await runCli('resume --fleet');
    await runCli('hold-rollback shop', 'deployer');
    expect(getSuggestedCommands(await runCli('status shop'))).toEqual(['hold-rollback shop --lift']);
    expect(await runCli('hold-rollback shop --lift')).toMatchObject(matchOutput(0, 'lift-hold'));
    expect(await runCli('revoke shop')).toMatchObject(matchOutput(0, 'The rollback target is now v1.'));
    expect(await runCli('propose shop rollback')).toMatchObject(matchOutput(0, 'allowed the rollback to v1'));
  });

  it('approve all storm approvals, continuing after a refusal and a rate limit error', async () => {
    const names = [...'abcdef'];
    const services = Object.fromEntries(names.map((name) => [name, {}]));
    const events = names.map((service) => ({ ...hang, service }));
    const simulation = await new Simulation(scenarioSchema.parse({ duration: '1h', services, events }), 1).run(
      minutesToMs(14),
    );
    let approvalCount = 0;
    const url = async (operation, input) => {
      if (operation !== 'approve') return;
      if (++approvalCount === 1) await createSimulatedClient(simulation, getRoleArn('operator'))('reject', input);
      if (approvalCount === 2) return [429, { kind: 'tooFast', error: 'too many calls' }];
    };
    const runCli = await startFakeGate(simulation, { url });
    expect(await runCli('approve --all')).toMatchObject({ status: 2, stderr: expect.stringContaining('--yes') });
    const { status, stdout, stderr } = await runCli('approve --all --yes --json');
    expect(status).toBe(1);
    expect(stderr).toContain('Waiting: too many calls.');
    expect(JSON.parse(stdout).results.map(({ answer }) => answer?.decision)).toEqual([undefined, 'allow', 'allow']);
  });

  it('list the one waiting service among 1,000, and bulk-approve only untainted storm approvals', async () => {
    const at = '2027-01-01T00:00:00.000Z';
    const approvalRequest = {
      proposer: 'p',
      action: 'restart',
      target: 'v1',
      note: null,
      sources: [],
      askedAt: at,
      expiresAt: null,
    };
    const waiting = [
      { ...approvalRequest, id: 's999.1', tainted: true, reasons: ['tainted', 'storm'] },
      { ...approvalRequest, id: 's999.2', tainted: false, reasons: ['high_impact'] },
    ];
    const services = Array.from({ length: 1000 }, (_, index) =>
      serviceStatusSchema.parse({ name: `s${index}`, waiting: index === 999 ? waiting : [] }),
    );
    const fleet = { at, caller: { name: 'o', role: 'operator' }, fleet: { pause: null, storms: [] }, services };
    const runCli = await startFakeGate(null, { url: () => [200, fleet] });
    expect((await runCli('status')).stdout).toMatch(/^service.*\ns999 +waiting.*\n\n1 waiting, 999 ok/);
    expect((await runCli('status --all')).stdout.match(/^s\d+/gm)).toHaveLength(1000);
    expect(await runCli('approve --all --yes --json')).toMatchObject({ status: 0, stdout: '{"results":[]}\n' });
  });
});

describe('a decision id with an invalid service name', TEST_OPTIONS, () => {
  it.each(['approve', 'reject'])('is reported as not found by %s', async (command) => {
    const runCli = await startFakeGate(await createSimulation([]).run(0));
    for (const id of ['_fleet.1', 'a/b.1'])
      expect(await runCli([command, id])).toMatchObject({
        status: 2,
        stderr: expect.stringContaining('was not found'),
      });
  });
});

describe('a command that cannot run', TEST_OPTIONS, () => {
  const ssm = (__type) => ({ ssm: () => [400, { __type, message: 'no' }] });
  it.each([
    ['no credentials', {}, null, 'no usable AWS credentials'],
    ['no gate', ssm('ParameterNotFound'), 'operator', 'no gate in eu-west-1'],
    ['no permission to find the gate', ssm('AccessDeniedException'), 'operator', 'no permission'],
    ['no permission to call it', { url: () => [403, { Message: 'Forbidden' }] }, 'operator', 'caller policy'],
    ['an unknown caller', {}, 'stranger', "not among the gate's proposers"],
    ['a throttled lookup', ssm('ThrottlingException'), 'operator', 'throttled'],
    ['a throttled call', { url: () => [429, {}] }, 'operator', 'throttled'],
  ])('prints a one-line error for %s', async (_, overrides, role, text) => {
    const runCli = await startFakeGate(await createSimulation([]).run(0), overrides);
    expect(await runCli('status --region eu-west-1', role)).toEqual({
      status: 2,
      stdout: '',
      stderr: expect.stringMatching(new RegExp(`^healgate: .*${text}.*\n$`)),
    });
  });
});
