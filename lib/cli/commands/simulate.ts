import { writeExport } from '../../audit/export-directory.ts';
import { createSimulatedLedger } from '../../client/in-process.ts';
import { findViolations } from '../../sim/invariants/invariants.ts';
import { buildOutcome } from '../../sim/outcome.ts';
import { scenarioSchema } from '../../sim/scenario.ts';
import { Simulation } from '../../sim/simulation.ts';
import type { ExitCode } from '../command.ts';
import { readDocument } from '../document.ts';
import { printJson, printLines, printStderr } from '../output.ts';
import { renderTimeline } from '../timeline.ts';

export async function runCommand(
  path: string,
  options: { json?: boolean; ledger?: string; seed: number },
): Promise<ExitCode> {
  const simulation = await new Simulation(await readDocument(path, scenarioSchema), options.seed).run();
  const violations = findViolations(simulation);
  if (options.ledger !== undefined) {
    // The run may end before the sweep has archived its last records.
    for (const [name, records] of simulation.cloud.store.chains)
      for (const record of records) await simulation.cloud.archive.put(name, record);
    await writeExport(options.ledger, createSimulatedLedger(simulation));
  }
  if (options.json) printJson(buildOutcome(simulation));
  else printLines(renderTimeline(simulation));
  for (const { promise, service, what } of violations) printStderr(`${promise} is broken for ${service}: ${what}`);
  return violations.length > 0 ? 1 : 0;
}
