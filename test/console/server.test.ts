import { once } from 'node:events';
import { get } from 'node:http';
import { expect, it } from 'vitest';
import { createSimulatedClient } from '../../lib/client/in-process.ts';
import { getRoleArn } from '../../lib/sim/identities.ts';
import { startFakeGate } from '../cli/fake-gate.ts';
import { runHealgate } from '../cli/healgate.ts';
import { createSimulationWithApproval, launchConsole, serveSimulation } from './console-harness.ts';

const fetchText = async (url) => (await fetch(url)).text();
const postForm = (url, origin, body?) => fetch(url, { method: 'POST', headers: origin ? { origin } : {}, body });

it('the console approves only by a POST with the token, from its own origin', async () => {
  const { url, origin, listPendingApprovals } = await serveSimulation(await createSimulationWithApproval());
  const path = `approve?id=${(await listPendingApprovals())[0].id}`;
  for (const other of [undefined, 'null', 'http://example.test', 'http://127.0.0.1:1'])
    expect((await postForm(url + path, other)).status).toBe(403);
  expect((await postForm(`${origin}/${path}`, origin)).status).toBe(403);
  expect((await postForm(`${origin}/${'x'.repeat(32)}/${path}`, origin)).status).toBe(403);
  expect((await fetch(url + path)).status).toBe(404);
  expect((await postForm(url + path, origin, 'x'.repeat(70_000))).status).toBe(413);
  expect(await listPendingApprovals()).toHaveLength(1);
  expect((await postForm(url + path, origin)).url).toContain('service?name=checkout');
  expect(await listPendingApprovals()).toEqual([]);
  expect((await postForm(url + path, origin)).status).toBe(409);
});

it("the console returns 404 for an id in the fleet's chain", async () => {
  const { url, origin } = await serveSimulation(await createSimulationWithApproval());
  expect((await fetch(`${url}confirm?id=_fleet.1`)).status).toBe(404);
  for (const operation of ['approve', 'reject'])
    expect((await postForm(`${url}${operation}?id=_fleet.1`, origin)).status).toBe(404);
});

it('the console refuses a host name that is not loopback', async () => {
  const { url } = await serveSimulation(await createSimulationWithApproval());
  const [response] = await once(get(url, { headers: { host: 'localhost.example.test' } }), 'response');
  expect(response.resume().statusCode).toBe(403);
});

it('the console forbids scripts and caching, and never reloads the approval page', async () => {
  const { url, listPendingApprovals } = await serveSimulation(await createSimulationWithApproval());
  const { headers } = await fetch(`${url}confirm?id=${(await listPendingApprovals())[0].id}&live=1`);
  expect(headers.get('content-security-policy')).toMatch(/^default-src 'none'(?!.*(script|unsafe))/);
  expect([headers.get('cache-control'), headers.get('refresh')]).toEqual(['no-store', null]);
  expect((await fetch(`${url}?live=1`)).headers.get('refresh')).toBe('10');
});

it('the console records a rejection with its reason', async () => {
  const { url, origin, listPendingApprovals } = await serveSimulation(await createSimulationWithApproval());
  const response = await postForm(
    `${url}reject?id=${(await listPendingApprovals())[0].id}`,
    origin,
    'reason=mid+migration',
  );
  expect(await response.text()).toMatch(/reject by [^<]*mid migration/);
});

it('the console names the rule when the rules deny an approval', async () => {
  const simulation = await createSimulationWithApproval();
  const { url, origin, listPendingApprovals } = await serveSimulation(simulation);
  const [{ id }] = await listPendingApprovals();
  simulation.cloud.service('checkout').release('v1').retired = true;
  const response = await postForm(`${url}approve?id=${id}`, origin);
  expect(response.status).toBe(409);
  expect(await response.text()).toContain('target_unavailable');
});

it('the approval page has no form for a viewer', async () => {
  const simulation = await createSimulationWithApproval();
  const { url, listPendingApprovals } = await serveSimulation(
    simulation,
    createSimulatedClient(simulation, getRoleArn('viewer')),
  );
  const page = await fetchText(`${url}confirm?id=${(await listPendingApprovals())[0].id}`);
  expect(page).toContain('Only an operator can answer');
  expect(page).not.toContain('<form');
});

it('the console returns 400 or 404 with the cause for invalid query parameters', async () => {
  const { url } = await serveSimulation(await createSimulationWithApproval());
  const paths = ['confirm?id=x', 'confirm?id=checkout.1', 'service?name=nope', 'ledger?service=nope', '?page=-1'];
  const responses = await Promise.all(paths.map((path) => fetch(url + path)));
  expect(responses.map(({ status }) => status)).toEqual([400, 404, 404, 404, 200]);
  expect(await responses[3].text()).toContain('no chain for nope');
});

it('the ledger page verifies an intact chain, and not an edited one', async () => {
  const simulation = await createSimulationWithApproval();
  const { url } = await serveSimulation(simulation);
  expect(await fetchText(`${url}ledger?service=checkout`)).toContain('<b>Verified.');
  const lines = simulation.cloud.archive.objects.get('checkout');
  lines[1] = lines[1].replace('v1', 'v9');
  const page = await fetchText(`${url}ledger?service=checkout`);
  expect(page).toContain('Does not verify');
  expect(page).not.toContain('<b>Verified.');
});

it('the ledger page shows the error when the operator lacks permission to verify the chain', async () => {
  let callCount = 0;
  const denied = [400, { __type: 'AccessDeniedException', message: 'not allowed' }];
  const gate = await startFakeGate(await createSimulationWithApproval(), {
    ssm: () => (callCount++ === 0 ? undefined : denied),
  });
  const page = await fetchText(`${await launchConsole([], gate.getEnv('operator'))}ledger?service=checkout`);
  expect(page).toMatch(/Could not be checked:<\/b>[^<]*not allowed/);
  expect(page).toContain('incident opened');
  expect(page).not.toContain('<b>Verified.');
});

it('the console has a new token at each launch, and exits 2 when its port is in use', async () => {
  const [firstUrl, secondUrl] = (await Promise.all([launchConsole(['--demo']), launchConsole(['--demo'])])).map(
    (url) => new URL(url),
  );
  expect(firstUrl.pathname).not.toBe(secondUrl.pathname);
  expect(runHealgate(['console', '--demo', '--port', firstUrl.port])).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining('choose another with --port'),
  });
});
