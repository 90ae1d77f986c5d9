// Runs the checks with the caller's credentials, so the result does not depend on a working gate.

import pMap from 'p-map';
import { throwAccountError, toAccountError } from '../client/account.ts';
import type { Addresses } from '../core/model/addresses.ts';
import { nameSchema, type Policy } from '../core/model/policy.ts';
import { POLICY_PATH } from '../core/model/resource-names.ts';
import { isPolicy, readPolicy } from '../healing/create-context.ts';
import { observeServices } from '../healing/observe.ts';
import { SERVICES_PER_CALL, splitIntoBatches } from '../sdk/batches.ts';
import { requireField } from '../sdk/responses.ts';
import type { Check } from './check.ts';
import { createServiceFacts, type DoctorPorts, memoizeAsync, type ServiceFacts } from './facts.ts';
import { GATE_CHECKS } from './gate-checks.ts';
import { POLICY_CHECK, SERVICE_CHECKS } from './service-checks.ts';

export interface Finding {
  readonly check: string;
  readonly level: 'fail' | 'warn' | 'unchecked';
  /** `null` for the gate, or for all services at once. */
  readonly service: string | null;
  /** The problem, or for `unchecked` the error message. */
  readonly detail: string;
}

export interface DoctorReport {
  readonly services: number;
  /** The checks that ran everywhere and found nothing. */
  readonly passed: readonly string[];
  /** In the order of the checks, and then by service. */
  readonly findings: readonly Finding[];
}

export const CHECKS: readonly Omit<Check<never>, 'find'>[] = [...GATE_CHECKS, POLICY_CHECK, ...SERVICE_CHECKS];

function toUncheckedFinding(check: string, service: string | null, error: unknown): Finding {
  return { check, level: 'unchecked', service, detail: toAccountError(error).message };
}

async function runChecks<Facts>(checks: readonly Check<Facts>[], facts: Facts, service: string | null) {
  const findings: Finding[] = [];
  for (const { name, level, findProblems: find } of checks) {
    try {
      for (const detail of [(await find(facts)) || []].flat()) findings.push({ check: name, level, service, detail });
    } catch (error) {
      findings.push(toUncheckedFinding(name, service, error));
    }
  }
  return findings;
}

async function checkServices(ports: DoctorPorts, policyTexts: Map<string, string>): Promise<Finding[]> {
  const texts = [...policyTexts].sort(([a], [b]) => a.localeCompare(b));
  const policyFindings = await pMap(texts, ([name, text]) => runChecks([POLICY_CHECK], { name, text }, name));
  const policies: Policy[] = texts.map(([name, text]) => readPolicy(name, text)).filter(isPolicy);
  // A failed `observeServices` call affects only its batch.
  const services = splitIntoBatches(policies, SERVICES_PER_CALL).flatMap((batch) => {
    const observeBatch = memoizeAsync(() => observeServices(ports, batch));
    return batch.map((policy, index) =>
      createServiceFacts(ports, policy, async () => {
        const observation = requireField((await observeBatch())[index], `the target of ${policy.name}`);
        if (observation instanceof Error) throw observation;
        return observation;
      }),
    );
  });
  const checkService = (facts: ServiceFacts) => runChecks(SERVICE_CHECKS, facts, facts.policy.name);
  return [...policyFindings, ...(await pMap(services, checkService, { concurrency: SERVICES_PER_CALL }))].flat();
}

async function readPolicyText({ policies }: DoctorPorts, service: string): Promise<Map<string, string>> {
  if (!nameSchema.safeParse(service).success) throw new Error(`${service} is not the name of a service`);
  const text = await policies.get(service).catch(throwAccountError);
  if (text === undefined) throw new Error(`${service} is not protected: there is no ${POLICY_PATH}/${service}`);
  return new Map([[service, text]]);
}

/** The gate is checked even for one service, since its healing depends on the gate. */
export async function runDoctorChecks(
  ports: DoctorPorts,
  addresses: Addresses,
  service?: string,
): Promise<DoctorReport> {
  const selectedPolicy = service === undefined ? undefined : await readPolicyText(ports, service);
  const listPolicyTexts = memoizeAsync(async () => selectedPolicy ?? ports.policies.list());
  const [gateFindings, { services, serviceFindings }] = await Promise.all([
    runChecks(GATE_CHECKS, { ...ports, addresses, listPolicyTexts }, null),
    listPolicyTexts().then(
      async (texts) => ({ services: texts.size, serviceFindings: await checkServices(ports, texts) }),
      (error: unknown) => ({
        services: 0,
        serviceFindings: [POLICY_CHECK, ...SERVICE_CHECKS].map(({ name }) => toUncheckedFinding(name, null, error)),
      }),
    ),
  ]);
  const findingsByCheck = Map.groupBy([...gateFindings, ...serviceFindings], ({ check }) => check);
  const findings = CHECKS.flatMap(({ name }) => findingsByCheck.get(name) ?? []);
  const passed = CHECKS.map(({ name }) => name).filter((name) => !findingsByCheck.has(name));
  return { services, passed, findings };
}
