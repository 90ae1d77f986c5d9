import { createHash } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { createSimulatedClient } from '../../../lib/client/in-process.ts';
import { getRoleArn } from '../../../lib/sim/identities.ts';
import { createSimulation, minutesToMs, summarizeSimulation } from '../../sim/simulation-harness.ts';

const hang = { at: '10m', fault: 'hang' };
const restart = { source: 'bot', action: 'restart', target: 'v1' };
const computeDigest = (text) => createHash('sha256').update(text).digest('hex');
const createClient = (simulation, role, asAgent = false) =>
  createSimulatedClient(simulation, getRoleArn(role), asAgent);
const getStoredRecords = ({ cloud }) => [...cloud.store.chains.values()].flat();
const getStoredNotices = (simulation) => getStoredRecords(simulation).flatMap(({ notice }) => notice ?? []);
const getArchivedLines = ({ cloud }) => [...cloud.archive.objects.values()].flat();

/** All text that never expires: the table's records and notices, and the archive. */
function getPermanentText(simulation) {
  const lines = getStoredRecords(simulation).map(({ line }) => line);
  expect(getArchivedLines(simulation).toSorted()).toEqual(lines.toSorted());
  return [...lines, ...getStoredNotices(simulation)].join('\n');
}

/** `[template, secret]`, all made up. No `secret` has a character that JSON escapes, so a substring search finds it. */
const SECRETS = [
  ['DB_PASSWORD_PROD=%', 'plum-Harbor-71'],
  ['API_KEY_V2=%', 'k2v9x0qlmw83'],
  ['export SIGNING_SALT="%"', 'saltmarsh.4410'],
  ['{"credentials":"%"}', 'otter-velvet-9'],
  ['{"db":{"pw":"%"}}', 'Qz7!rrtplk'],
  ['<add key="DbPassword" value="%"/>', 'Winter2031x'],
  ['<pin>%</pin>', '73914682'],
  ["['X-Api-Key','%']", 'zzq81hhd02'],
  ['Authorization: Basic %', 'bWFkZTp1cHZhbHVl'],
  ['Cookie: sid=%; Path=/', 's9d8f7g6h5j4'],
  ['postgres://app:%@db.example.test/shop', 'tr0mb0neKite'],
  ['https://example.test/reset?t=%', 'u7Yh2Lq0Pz'],
  ['mysql -uroot -p%', 'gravelPiano5'],
  ['curl -u admin:% example.test', 'mossy-anvil'],
  ['sshpass -p % ssh host', 'lanternFig22'],
  ['machine example.test login ci password %', 'quartzNoodle'],
  ['store:\n  passphrase: >\n    %', 'seven green kettles hum'],
  ["IDENTIFIED BY '%'", 'Cobalt#Wren4'],
  ['Server=db;Uid=sa;Pwd=%;', 'Thistle$88'],
  ['user,secret\nann,%', 'fjord_tulip_3'],
  ['the door code is %', '48-15-92-67'],
  ['recovery words: %', 'anchor bison cedar dune ember'],
  ['Passwort lautet %', 'Größenwahn77'],
  ['密码是 %', '青山绿水8842'],
  ['customer %', 'Marisol Quenneville'],
  ['mail %', 'm.quenneville@example.test'],
  ['phone %', '+1 202 555 0147'],
  ['born %', '14 March 1961'],
  ['ships to %', '19 Larkspur Row, Exampleton'],
  ['SSN %', '000-12-3456'],
  ['card %', '4000 0000 0000 0002'],
  ['IBAN %', 'XX00 1234 5678 9012 3456'],
  ['%', 'c0ffee00'.repeat(5)],
  ['%', '7c1f0e52-93ab-4d60-8e17-5a2b9c4d6f80'],
  ['%', 'bWFkZSB1cCB2YWx1ZSBmb3IgdGVzdHM='],
  ['%', 'p a s s w 0 r d 1 9'],
].map(([template, secret]) => ({ secret, text: template.replace('%', () => secret) }));

describe("an agent's text", () => {
  it.each(SECRETS)('leaves only digests of $text in permanent storage', async ({ secret, text }) => {
    const simulation = await createSimulation([hang], { policy: { playbook: false } }).run(minutesToMs(14));
    const submitProposal = (fields, service = 'shop') =>
      createClient(simulation, 'agent')('propose', { service, proposal: { ...restart, ...fields } });
    const { waiting } = await submitProposal({ source: text, note: text });
    await submitProposal({ action: text });
    await submitProposal({ target: text });
    await submitProposal({ action: 'rollback', target: text });
    await submitProposal({ source: text, action: text, target: text, note: text }, 'unprotected');
    await submitProposal({ [text]: text });
    const { records } = await createClient(simulation, 'viewer')('incident', { service: 'shop' });
    const noteDigest = computeDigest(records.find(({ id }) => id === waiting).note);
    expect(await createClient(simulation, 'operator')('approve', { id: waiting })).toMatchObject({ decision: 'allow' });
    await simulation.run(minutesToMs(30));

    expect(getPermanentText(simulation)).not.toContain(secret);
    expect(getStoredNotices(simulation)).not.toEqual([]);
    const digest = `sha256:${computeDigest(text)}`;
    const getDecisions = (chain) =>
      summarizeSimulation(simulation).records.filter(({ type, service }) => type === 'decision' && service === chain);
    expect(getDecisions('shop')).toMatchObject([
      { decision: 'confirm', source: digest, note: null, noteDigest },
      { decision: 'deny', action: digest },
      { decision: 'deny', target: digest },
      { decision: 'deny', target: digest },
      { rule: 'schema', action: null },
      { decision: 'allow', note: null },
    ]);
    expect(getDecisions('_fleet')).toMatchObject([
      { source: digest, action: digest, target: digest, note: null, noteDigest },
    ]);
  });

  it.each([
    ['viewer', false],
    ['deployer', false],
    ['operator', true],
  ])('is also kept out when the role is %s (asAgent: %s)', async (role, asAgent) => {
    const simulation = await createSimulation([hang], { policy: { playbook: false } }).run(minutesToMs(14));
    const note = 'seven green kettles hum';
    await createClient(simulation, role, asAgent)('propose', { service: 'shop', proposal: { ...restart, note } });
    expect(getPermanentText(simulation)).not.toContain(note);
    expect(summarizeSimulation(simulation).records.at(-1)).toMatchObject({
      source: 'bot',
      noteDigest: computeDigest(note),
    });
  });

  it('is shown by incident for 7 days', async () => {
    const simulation = await createSimulation([hang]).run(minutesToMs(14));
    const note = 'the connection pool is exhausted';
    const { id } = await createClient(simulation, 'agent')('propose', {
      service: 'shop',
      proposal: { ...restart, note },
    });
    const readDecisionAt = async (minute) => {
      await simulation.run(minutesToMs(minute));
      const { records } = await createClient(simulation, 'viewer')('incident', { service: 'shop' });
      return records.find((record) => record.id === id);
    };
    const noteDigest = computeDigest(note);
    expect(await readDecisionAt(14)).toMatchObject({ note, noteDigest });
    expect(await readDecisionAt(7 * 1440 + 13)).toMatchObject({ note, noteDigest });
    expect(await readDecisionAt(7 * 1440 + 14)).toMatchObject({ note: null, noteDigest });
  });
});

describe("a model's summary", () => {
  const modelSummary = 'The worker for Marisol Quenneville is deadlocked.';

  function createTestSimulation() {
    const events = [
      { at: '10m', fault: 'dependency' },
      ...['11m', '19m', '26m'].map((at) => ({ at, log: 'deadlock' })),
    ];
    const simulation = createSimulation(events, { policy: { advisor: { model: 'm' } } });
    simulation.cloud.model = async () => ({
      value: { summary: modelSummary, evidence: [0], action: 'restart', target: 'v1' },
    });
    return simulation;
  }

  it('is in the sent page, and in no stored notice', async () => {
    const simulation = await createTestSimulation().run(minutesToMs(60));
    expect(summarizeSimulation(simulation).pages).toMatchObject([{ text: expect.stringContaining(modelSummary) }]);
    expect(getPermanentText(simulation)).not.toContain('Quenneville');
    expect(getPermanentText(simulation)).toContain(computeDigest(modelSummary));
  });

  it('is left out of the page if its evidence cannot be read', async () => {
    const simulation = createTestSimulation();
    simulation.cloud.store.readEvidence = () => Promise.reject(new Error('injected fault'));
    const { pages } = summarizeSimulation(await simulation.run(minutesToMs(60)));
    expect(pages).toMatchObject([{ text: expect.not.stringContaining(modelSummary) }]);
  });
});

describe('internalNames are absent from the ledger', () => {
  const hostName = 'db7.corp';
  const createTestSimulation = (events, service = {}) =>
    createSimulation(events, service, { internalNames: [hostName, 'bluefin'] });
  const expectNoInternalName = (simulation) => expect(getPermanentText(simulation)).not.toMatch(/db7\.corp|bluefin/i);

  it("in the settings' record", async () => {
    const simulation = await createTestSimulation([]).run(minutesToMs(1));
    expectNoInternalName(simulation);
    expect(getPermanentText(simulation)).toContain('"internalNameCount":2');
  });

  it.each(['agent', 'operator'])('in the proposals of an %s', async (role) => {
    const simulation = await createTestSimulation([hang], { policy: { playbook: false } }).run(minutesToMs(14));
    for (const field of ['source', 'action', 'target', 'note'])
      for (const value of [hostName, 'BLUEFIN'])
        await createClient(simulation, role)('propose', { service: 'shop', proposal: { ...restart, [field]: value } });
    expectNoInternalName(await simulation.run(minutesToMs(30)));
  });

  it("in an operator's reasons", async () => {
    const simulation = await createTestSimulation([hang], { policy: { restart: 'confirm' } }).run(minutesToMs(14));
    const client = createClient(simulation, 'operator');
    const reason = `failover of ${hostName}`;
    const [{ id }] = (await client('status', {})).services[0].waiting;
    await client('reject', { id, reason });
    await client('hold-rollback', { service: 'shop', reason });
    for (const service of ['shop', null]) await client('pause', { service, reason });
    expectNoInternalName(await simulation.run(minutesToMs(60)));
  });

  it('in the message of an AWS error', async () => {
    const simulation = await createTestSimulation([]).run(minutesToMs(5));
    simulation.cloud.targets.describe = () => Promise.reject(new Error(`getaddrinfo ENOTFOUND ${hostName}`));
    expectNoInternalName(await simulation.run(minutesToMs(15)));
  });

  it("in the detail of an executor's report", async () => {
    const simulation = createTestSimulation([hang]);
    const createActuator = simulation.cloud.actuator.bind(simulation.cloud);
    const send = async () => ({ result: 'refused', detail: 'not authorized to pass role/bluefin' });
    simulation.cloud.actuator = (order) => ({ ...createActuator(order), send });
    expectNoInternalName(await simulation.run(minutesToMs(30)));
  });

  it("in the policy's advisor patterns", async () => {
    const patterns = [{ contains: `ENOTFOUND ${hostName}`, means: 'The database is unreachable.' }];
    expectNoInternalName(await createTestSimulation([], { policy: { advisor: { patterns } } }).run(minutesToMs(1)));
  });
});
