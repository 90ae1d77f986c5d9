// Measures commands, console pages and MCP tools against simulated gates of 100 and 1,000 services.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { parseDocumentText } from '../../lib/cli/document.ts';
import { configSchema } from '../../lib/core/model/config.ts';
import type { ScenarioInput } from '../../lib/sim/scenario.ts';
import { createAccountHandlers } from '../aws/account.ts';
import { startAwsServer } from '../aws/server.ts';
import { buildCliCommand } from '../cli-command.ts';
import { getItemAt, popItem } from '../collections.ts';
import { startSimulation } from '../inputs/fleet.ts';
import { createRandom } from '../inputs/random.ts';
import { createTimedRun, measurePair, runCommand } from '../measure.ts';
import type { BenchmarkOptions, Row } from '../row.ts';
import { startConsole, startMcpServer } from '../servers.ts';

type Tasks = Record<string, () => unknown>;

/** The fields of `status --json` that the tasks use. */
interface ServiceStatus {
  readonly name: string;
  readonly incident: unknown;
  readonly waiting: readonly { readonly id: string }[];
}

/** One service in five hangs, and an agent proposes a restart that needs approval. */
function buildScenario(serviceCount: number, seed: number): ScenarioInput {
  const { sampleInteger } = createRandom(seed);
  const names = Array.from({ length: serviceCount }, (_, index) => `service-${index}`);
  const hungServices = Array.from({ length: serviceCount / 5 }, (_, index) =>
    getItemAt(names, 5 * index + sampleInteger(0, 4)),
  );
  return {
    duration: '9m',
    storm: { services: 100 },
    services: Object.fromEntries(names.map((name) => [name, { policy: { playbook: false } }])),
    events: hungServices.flatMap((service, index) => [
      { at: `${sampleInteger(1, 59)}s`, service, fault: 'hang' as const },
      // Spread out, to stay within the agent's rate limit.
      { at: `${5 + (index % 4)}m`, service, agent: 'restart' as const },
    ]),
  };
}

/** Returns the tasks to time, by group and name. */
async function buildTaskGroups(serviceCount: number, seed: number, directory: string, resources: AsyncDisposableStack) {
  const scenario = buildScenario(serviceCount, seed);
  const simulation = await startSimulation(scenario, seed);
  const { env } = resources.use(await startAwsServer(createAccountHandlers(await simulation.run()), directory));
  const runCli = (...args: string[]) => runCommand(buildCliCommand(...args), { env });
  const [fetchPage, callTool] = await Promise.all([startConsole(env, resources), startMcpServer(env, resources)]);

  const { services }: { services: ServiceStatus[] } = JSON.parse((await runCli('status', '--json')).stdout);
  const healthyServices = services.filter(({ incident }) => !incident).map(({ name }) => name);
  const healthyService = getItemAt(healthyServices, 0);
  const unusedServices = healthyServices.slice(1);
  const pendingServices = services.filter(({ waiting }) => waiting.length > 0);
  const hungService = getItemAt(pendingServices, 0).name;
  const approvalIds = pendingServices.map(({ waiting }) => getItemAt(waiting, 0).id);

  const [scenarioPath, ledgerDirectory] = [
    join(directory, `${serviceCount}.yaml`),
    join(directory, `ledger-${serviceCount}`),
  ];
  writeFileSync(scenarioPath, stringify(scenario));
  const policies = services.map(({ name }) => [name, { ecs: { cluster: 'main', service: name }, alarms: [name] }]);
  const config = stringify({ services: Object.fromEntries(policies) });

  return {
    'Commands that ask the gate': {
      '`status`': () => runCli('status'),
      '`status --all`': () => runCli('status', '--all'),
      '`status SERVICE`': () => runCli('status', hungService),
      '`incident`': () => runCli('incident', hungService),
      '`watch`': () => runCli('watch', healthyService),
      '`propose`': () => runCli('propose', popItem(unusedServices), 'restart'),
      '`pause`': () => runCli('pause', popItem(unusedServices), '--reason', 'load test'),
      '`approve`': () => runCli('approve', popItem(approvalIds)),
      '`reject`': () => runCli('reject', popItem(approvalIds)),
      '`resume`': () => runCli('resume', hungService),
      '`reset-budget`': () => runCli('reset-budget', hungService),
      '`hold-rollback`': () => runCli('hold-rollback', popItem(unusedServices), '--reason', 'migration'),
      '`revoke`': () => runCli('revoke', popItem(unusedServices)),
      '`ledger show`': () => runCli('ledger', 'show'),
      '`console` until ready': () => startConsole(env, resources),
      '`mcp` until ready': () => startMcpServer(env, resources),
    },
    'Work on files': {
      '`simulate`': () => runCli('simulate', scenarioPath, '--ledger', ledgerDirectory),
      '`ledger replay`': () => runCli('ledger', 'replay', ledgerDirectory),
      'config validation': () => parseDocumentText('healgate.yaml', config, configSchema),
    },
    'Console pages': {
      fleet: () => fetchPage(''),
      service: () => fetchPage(`service?name=${hungService}`),
      confirmation: () => fetchPage(`confirm?id=${approvalIds[0]}`),
      ledger: () => fetchPage('ledger'),
      chain: () => fetchPage(`ledger?service=${hungService}&last=50`),
      approve: () => fetchPage(`approve?id=${popItem(approvalIds)}`, 'POST'),
      reject: () => fetchPage(`reject?id=${popItem(approvalIds)}`, 'POST'),
    },
    'MCP tools': {
      '`status`': () => callTool('status'),
      '`status` of a service': () => callTool('status', { service: hungService }),
      '`incident`': () => callTool('incident', { service: hungService }),
      '`propose`': () => callTool('propose', { service: popItem(unusedServices), action: 'restart' }),
    },
  };
}

async function compareTasks(group: string, largeTasks: Tasks, smallTasks: Tasks): Promise<Row> {
  const results = [];
  for (const [index, [name, largeTask]] of Object.entries(largeTasks).entries()) {
    const smallTask = getItemAt(Object.values(smallTasks), index);
    // `simulate` is the slowest task, and writes the directory that `ledger replay` reads.
    const roundCount = name === '`simulate`' ? 1 : 3;
    results.push({ name, ...(await measurePair(createTimedRun(largeTask), createTimedRun(smallTask), roundCount)) });
  }
  const slowest = results.reduce((first, second) => (second.subject > first.subject ? second : first));
  results.sort((first, second) => second.ratio - first.ratio);
  const ratios = results.map(({ name, ratio }) => `${name} ${ratio.toFixed(1)}x`).join(', ');
  return {
    workload: `${group}, 1,000 services, simulated`,
    against: '100 services',
    target: 'none; linear is 10x',
    figure: `${ratios}; slowest ${slowest.name}, ${slowest.subject.toFixed(2)} s`,
    isMet: null,
  };
}

export async function measureRows({ seed, directory }: BenchmarkOptions): Promise<Row[]> {
  await using resources = new AsyncDisposableStack();
  const smallGroups = await buildTaskGroups(100, seed, directory, resources);
  const largeGroups = await buildTaskGroups(1000, seed, directory, resources);
  const rows = [];
  for (const group of Object.keys(largeGroups) as (keyof typeof largeGroups)[])
    rows.push(await compareTasks(group, largeGroups[group], smallGroups[group]));
  return rows;
}
