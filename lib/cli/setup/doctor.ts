import { createCloudWatchAlarms } from '../../aws/alarms.ts';
import { systemClock } from '../../aws/clock.ts';
import { createSsmPolicies } from '../../aws/policies.ts';
import { createDynamoStore } from '../../aws/store.ts';
import { openAccount } from '../../client/account.ts';
import { CHECKS, runDoctorChecks } from '../../doctor/doctor.ts';
import { createInspection } from '../../doctor/inspection.ts';
import { createTargetsPort } from '../../targets/adapters.ts';
import type { ExitCode } from '../command.ts';
import type { GateOptions } from '../operator/gate-options.ts';
import { printJson, printLines, printStderr } from '../output.ts';
import { renderDoctorReport } from './doctor-view.ts';

export async function runCommand(
  service: string | undefined,
  options: GateOptions & { all?: boolean },
): Promise<ExitCode> {
  const addresses = await (await openAccount(options)).getAddresses();
  const ports = {
    clock: systemClock,
    log: { info: printStderr, error: printStderr, metric: (): void => {} },
    policies: createSsmPolicies(),
    store: createDynamoStore(addresses.table),
    targets: createTargetsPort(),
    alarms: createCloudWatchAlarms(),
    inspection: createInspection(),
  };
  const report = await runDoctorChecks(ports, addresses, service);
  const { findings } = report;
  if (options.json) {
    const fixes = new Map(CHECKS.map(({ name, fix }) => [name, fix]));
    const findingsWithFixes = findings.map((finding) => ({
      ...finding,
      fix: finding.level === 'unchecked' ? null : fixes.get(finding.check),
    }));
    printJson({ ...report, findings: findingsWithFixes });
  } else printLines(...renderDoctorReport(report, options.all));
  if (findings.some(({ level }) => level === 'fail')) return 1;
  const unchecked = findings.find(({ level }) => level === 'unchecked');
  if (unchecked) throw new Error(`not every check could run: ${unchecked.detail}`);
  return 0;
}
