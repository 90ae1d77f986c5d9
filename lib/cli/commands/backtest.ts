import { stringify } from 'yaml';
import { configSchema } from '../../core/model/config.ts';
import { FLEET } from '../../core/model/resource-names.ts';
import { getInputName, MIB, readText } from '../../files/input.ts';
import { buildBacktestPlan, runBacktest } from '../../sim/backtest.ts';
import { readHistory } from '../../sim/backtest-history.ts';
import type { ExitCode } from '../command.ts';
import { readDocument } from '../document.ts';
import { formatTable, printJson, printLines, printStderr } from '../output.ts';

const MAX_HISTORY_BYTES = 256 * MIB;
const CAVEATS = [
  'Alarm history holds no deployments, so nothing here is a rollback.',
  "The actions can't change its alarms: a restart that would have cured a service still sees them go on.",
];

export async function runCommand(
  path: string,
  options: { config?: string; json?: boolean; scenario?: boolean },
): Promise<ExitCode> {
  const config = options.config === undefined ? undefined : await readDocument(options.config, configSchema);
  const { changes, partial } = readHistory(getInputName(path), await readText(path, MAX_HISTORY_BYTES));
  const plan = buildBacktestPlan(changes, config);
  const { ignored } = plan;
  if (partial) printStderr('The history has a NextToken, so it is only part of what AWS holds.');
  if (ignored.length > 0)
    printStderr(`Ignored ${ignored.length} alarms that the config does not name, such as ${ignored[0]}.`);
  if (options.scenario) {
    printLines(stringify(plan.scenario).trimEnd());
    return 0;
  }
  const result = await runBacktest(plan);
  if (options.json) {
    printJson({ ...result, caveats: CAVEATS });
    return 0;
  }
  const { from, to, gate, restartOnEveryAlarm: baseline, services } = result;
  const serviceRows = services.map(({ service, fired, restarts, pages }) => {
    const label = service === FLEET ? '(storms)' : service;
    return [label, fired, restarts, pages];
  });
  const totalRows = [
    ['healgate', gate.restarts, gate.pages],
    ['restart on every alarm', baseline.restarts, baseline.pages],
  ];
  printLines(
    `Simulated, from ${from} to ${to}, under ${config ? "the config's policies, enforced" : 'the default policy'}.`,
    '',
    formatTable(['service', 'alarms fired', 'restarts', 'pages'], serviceRows),
    '',
    formatTable(['in all', 'restarts', 'pages'], totalRows),
    '',
    ...CAVEATS,
  );
  return 0;
}
