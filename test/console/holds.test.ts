import { expect, it } from 'vitest';
import { createSimulatedClient } from '../../lib/client/in-process.ts';
import { getRoleArn } from '../../lib/sim/identities.ts';
import { createSimulation, minutesToMs } from '../sim/simulation-harness.ts';
import { serveSimulation } from './console-harness.ts';

it("the console shows a hold's reason, escaped, on the service's page and on the approval page", async () => {
  const simulation = await createSimulation([{ at: '10m', deploy: 'v2', behaviour: 'errors' }]).run(minutesToMs(9));
  const reason = 'migration 0042 drops <b>sku</b>';
  await createSimulatedClient(simulation, getRoleArn('operator'))('hold-rollback', { service: 'shop', reason });
  const { url, listPendingApprovals } = await serveSimulation(await simulation.run(minutesToMs(16)));
  const [request] = await listPendingApprovals();
  expect(request).toMatchObject({ reasons: ['rollback_held'], holds: [{ reason }] });
  for (const path of ['service?name=shop', `confirm?id=${request.id}`]) {
    const html = await (await fetch(url + path)).text();
    expect(html).toContain('migration 0042 drops &lt;b&gt;sku&lt;/b&gt;');
    expect(html).not.toContain(reason);
  }
});
