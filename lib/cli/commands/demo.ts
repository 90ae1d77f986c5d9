import { computeSha256 } from '../../common/hash.ts';
import { parseStoredJson } from '../../core/model/deserialize.ts';
import { recordSchema } from '../../core/model/record.ts';
import { runSimulation } from '../../sim/outcome.ts';
import type { ScenarioInput } from '../../sim/scenario.ts';
import type { ExitCode } from '../command.ts';
import { applyColor, formatTable, printLines } from '../output.ts';
import { renderTimeline } from '../timeline.ts';

const DEMO_SCENARIO: ScenarioInput = {
  duration: '90m',
  services: { search: {}, checkout: {}, billing: {} },
  events: [
    { at: '5m', service: 'search', fault: 'hang' },
    { at: '20m', service: 'checkout', deploy: 'v2' },
    { at: '25m', service: 'checkout', deploy: 'v3', behaviour: 'errors' },
    { at: '45m', service: 'billing', fault: 'dependency', for: '30m' },
  ],
};

export async function runCommand(): Promise<ExitCode> {
  const simulation = await runSimulation(DEMO_SCENARIO);
  const { objects } = simulation.cloud.archive;
  const lines = objects.get('checkout') ?? [];
  const rows = lines.map((line) => {
    const { seq, at, type, prev } = parseStoredJson(recordSchema, line, 'a record');
    return [seq, at, type, prev.slice(0, 12), computeSha256(line).slice(0, 12)];
  });
  const recordCount = [...objects.values()].flat().length;
  printLines(
    'search hangs. checkout gets v2, and a bad v3 before v2 is confirmed. billing loses a dependency.',
    renderTimeline(simulation),
    '',
    applyColor('bold', `The ledger: ${recordCount} records in ${objects.size} hash chains. checkout's chain:`),
    formatTable(['seq', 'at', 'type', 'prev', 'SHA-256 of the line'], rows),
    '',
    'Try your own: healgate simulate --help',
  );
  return 0;
}
