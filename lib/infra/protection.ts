import { CfnResource, Stack, Validations } from 'aws-cdk-lib';
import type { IAlarm } from 'aws-cdk-lib/aws-cloudwatch';
import { AccountRootPrincipal, type IPrincipal, PolicyDocument, Role } from 'aws-cdk-lib/aws-iam';
import type { ILogGroup } from 'aws-cdk-lib/aws-logs';
import { Construct, type IConstruct } from 'constructs';
import type * as z from 'zod';
import { type healingSchema, nameSchema, serviceSchema } from '../core/model/policy.ts';
import { omitPolicyDefaults } from '../core/model/policy-keys.ts';
import { POLICY_PATH } from '../core/model/resource-names.ts';
import { type Protectable, resolveTarget } from '../targets/constructs.ts';
import { createJsonParameter } from './json-parameter.ts';
import { buildLogReaderPermissions } from './log-reader.ts';
import { getAlarmName, getLogGroupName } from './monitored-names.ts';
import { buildHealingPermissions } from './permissions.ts';
import { type FunctionName, getRoleArnPattern, getRolePath } from './role-paths.ts';
import { requireSameEnvironment } from './same-environment.ts';
import { getEnvironmentKey, reserveUniqueName } from './unique-names.ts';
import { replaceToken, throwConstructError, validateProps } from './validate.ts';

export interface ProtectOptions extends Readonly<z.input<typeof healingSchema>> {
  /**
   * The service's name in notices, commands and the ledger. A new name starts with no confirmed release.
   * @default the id of the target's construct, or of the Protection when the target is given by name
   */
  readonly name?: string;
  /**
   * The alarms that say the service is failing. A Lambda alias needs at least one.
   * @default none: an ECS service is evaluated only on its task exits
   */
  readonly alarms?: readonly (IAlarm | string)[];
  /**
   * Where the service logs. The advisor reads these during an incident.
   * @default none: the advisor is off
   */
  readonly logGroups?: readonly (ILogGroup | string)[];
}

export interface ProtectionProps extends ProtectOptions {
  readonly target: Protectable;
}

/** Reserves a name and a target among the services of one gate. */
export function reserveService(owner: IConstruct, namespace: string, name: string, identity: string): void {
  reserveUniqueName(owner, namespace, `the target ${identity}`, 'Two policies would heal it, on separate budgets.');
  reserveUniqueName(owner, namespace, `the name "${name}"`, 'Both would use one policy and ledger: set `name`.');
}

/** Puts a service under the gate of its account and region, without referring to the gate's stack. */
export class Protection extends Construct {
  readonly serviceName: string;
  /** The only role that the executor can change this service with. */
  readonly executorRole: Role;
  /** The only role that the advisor can read this service's logs, or call its model, with. None without `logGroups`. */
  readonly logReaderRole: Role | undefined;

  constructor(scope: Construct, id: string, props: ProtectionProps) {
    super(scope, id);
    const { target, name, alarms = [], logGroups = [], ...healing } = props;
    const { kind, named, identity } = resolveTarget(this, target);
    const serviceName = name ?? (Construct.isConstruct(target) ? target.node.id : id);
    this.serviceName = validateProps(this, nameSchema, serviceName, `the name "${serviceName}" (set by \`name\`)`);
    if (Construct.isConstruct(target)) requireSameEnvironment(this, target, 'the gate would never find it.');
    reserveService(this, getEnvironmentKey(this), this.serviceName, identity);

    const mapNames = (transform: (name: string) => string): object => ({
      [kind]: Object.fromEntries(Object.entries(named[kind] ?? {}).map(([key, value]) => [key, transform(value)])),
      alarms: alarms.map((alarm) => transform(getAlarmName(this, alarm))),
      logGroups: logGroups.map((group) => transform(getLogGroupName(this, group))),
    });
    const service = validateProps(this, serviceSchema, { ...healing, ...mapNames(replaceToken) }, 'the policy');

    this.executorRole = new Role(this, 'ExecutorRole', {
      description: `Lets healgate heal ${this.serviceName}`,
      path: getRolePath(this, 'executor'),
      assumedBy: this.createFunctionPrincipal('executor'),
      inlinePolicies: { Heal: new PolicyDocument({ statements: buildHealingPermissions(this, kind, named) }) },
    });
    const logGroupNames = logGroups.map((group) => getLogGroupName(this, group));
    this.logReaderRole = this.createLogReaderRole(logGroupNames, service.advisor.model);
    const policy = createJsonParameter(this, 'Policy', `${POLICY_PATH}/${this.serviceName}`, {
      v: 1,
      name: this.serviceName,
      ...omitPolicyDefaults(service),
      ...mapNames((value) => value),
      executorRole: this.executorRole.roleArn,
      logReaderRole: this.logReaderRole?.roleArn,
    });

    // If the policy existed before or after its target and alarms, the gate would report them as missing.
    for (const subject of [target, ...alarms]) {
      const resource = Construct.isConstruct(subject) ? subject.node.defaultChild : undefined;
      if (CfnResource.isCfnResource(resource) && resource.stack === Stack.of(this)) policy.node.addDependency(resource);
    }
  }

  private createFunctionPrincipal(caller: FunctionName): IPrincipal {
    return new AccountRootPrincipal().withConditions({
      ArnLike: { 'aws:PrincipalArn': getRoleArnPattern(this, `function/${caller}`) },
    });
  }

  private createLogReaderRole(groups: string[], model: string | undefined): Role | undefined {
    if (groups.length === 0) {
      if (model)
        throwConstructError(this, '`advisor.model` is set without `logGroups`, so the model would never be invoked.');
      return undefined;
    }
    const role = new Role(this, 'LogReaderRole', {
      description: `Lets healgate read the logs of ${this.serviceName}`,
      path: getRolePath(this, 'log-reader'),
      assumedBy: this.createFunctionPrincipal('advisor'),
      inlinePolicies: { Advise: new PolicyDocument({ statements: buildLogReaderPermissions(this, groups, model) }) },
    });
    Validations.of(role).acknowledge({
      id: 'AwsSolutions-IAM5',
      reason: "Wildcards cover only the streams of the service's log groups, and where its inference profile routes.",
    });
    return role;
  }
}
