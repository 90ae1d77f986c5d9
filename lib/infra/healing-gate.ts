import { CfnOutput, Duration, RemovalPolicy, Stack, Validations } from 'aws-cdk-lib';
import { AttributeType, BillingMode, Table } from 'aws-cdk-lib/aws-dynamodb';
import { ManagedPolicy } from 'aws-cdk-lib/aws-iam';
import type { IBucket } from 'aws-cdk-lib/aws-s3';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import { Construct } from 'constructs';
import * as z from 'zod';
import type { Addresses } from '../core/model/addresses.ts';
import { type NoticeFormat, noticeFormatSchema } from '../core/model/notice.ts';
import { listKnownPolicyKeys } from '../core/model/policy-keys.ts';
import {
  FUNCTION_TIMEOUTS_MS,
  GATE_PARAMETER,
  METRIC_NAMESPACE,
  SETTINGS_PARAMETER,
} from '../core/model/resource-names.ts';
import { fleetSettingsSchema } from '../core/model/settings.ts';
import type { ProtectableConstruct } from '../targets/constructs.ts';
import { addEventRules } from './event-rules.ts';
import { addExclusiveFunctionUrl } from './function-url.ts';
import { GateFunction } from './gate-function.ts';
import { createJsonParameter } from './json-parameter.ts';
import { createLedgerBucket } from './ledger-bucket.ts';
import { Monitoring } from './monitoring.ts';
import {
  buildAdvisorPermissions,
  buildAuditorPermissions,
  buildCallerPermissions,
  buildExecutorPermissions,
  buildGatePermissions,
  buildTriagePermissions,
} from './permissions.ts';
import { Protection, type ProtectOptions, reserveService } from './protection.ts';
import { createAdvisorQueue, createWorkQueue, restrictSenders } from './queues.ts';
import { requireSameEnvironment } from './same-environment.ts';
import { getEnvironmentKey, reserveUniqueName } from './unique-names.ts';
import { replaceToken, throwConstructError, validateProps } from './validate.ts';

type FleetSettings = z.input<typeof fleetSettingsSchema>;

const formatsSchema = z.strictObject({ notify: noticeFormatSchema, page: noticeFormatSchema });

export interface HealingGateProps {
  /** Receives the gate's notices. It must be a standard topic in the gate's region. */
  readonly notify: ITopic;
  /**
   * Receives the notices that require an operator.
   * @default `notify`
   */
  readonly page?: ITopic;
  /**
   * How notices are written, for both topics or for each. Amazon Q Developer in chat applications drops all but `chat`.
   * @default 'text'
   */
  readonly noticeFormat?: NoticeFormat | { readonly notify?: NoticeFormat; readonly page?: NoticeFormat };
  /**
   * Adds a CloudWatch dashboard of the gate's own health, which AWS may bill.
   * @default false
   */
  readonly dashboard?: boolean;
  /**
   * How many services may have the same action within a window before the next requires approval.
   * @default { services: 3, window: '10m' }
   */
  readonly storm?: FleetSettings['storm'];
  /**
   * Outside callers, by IAM principal or permission set.
   * @default none
   */
  readonly proposers?: FleetSettings['proposers'];
  /**
   * Names, such as host names, that are redacted from notes and logs.
   * @default none
   */
  readonly internalNames?: FleetSettings['internalNames'];
  /**
   * For trials: the ledger is not locked, and destroying the stack deletes it, the state and the logs.
   * Enabling it on an existing gate removes the deletion protection of its ledger and table.
   * @default false
   */
  readonly ephemeral?: boolean;
}

/** The gate of one account and region. Its template does not depend on the services that it protects. */
export class HealingGate extends Construct {
  readonly table: Table;
  readonly ledger: IBucket;
  /** Lets a role find the gate and call its URL. What the caller may then do is set by `proposers`. */
  readonly callerPolicy: ManagedPolicy;
  /** Lets a role export, verify and replay the whole ledger, without going through the gate. It can change nothing. */
  readonly auditorPolicy: ManagedPolicy;

  constructor(scope: Construct, id: string, props: HealingGateProps) {
    super(scope, id);
    const { notify, page = notify, noticeFormat, dashboard = false, ephemeral = false, ...settings } = props;
    const consequence = `A second gate could not create ${GATE_PARAMETER}.`;
    reserveUniqueName(this, getEnvironmentKey(this), 'this account and region', consequence);
    for (const topic of [notify, page]) this.validateTopic(topic);
    const formats = this.validateFormats(noticeFormat, page === notify);
    const removalPolicy = ephemeral ? RemovalPolicy.DESTROY : RemovalPolicy.RETAIN;

    this.ledger = createLedgerBucket(this, ephemeral);
    this.table = new Table(this, 'Table', {
      partitionKey: { name: 'pk', type: AttributeType.STRING },
      sortKey: { name: 'sk', type: AttributeType.STRING },
      timeToLiveAttribute: 'ttl',
      billingMode: BillingMode.PAY_PER_REQUEST,
      pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
      deletionProtection: !ephemeral,
      removalPolicy,
    });
    const TABLE = this.table.tableName;
    const events = createWorkQueue(this, 'Events', Duration.millis(FUNCTION_TIMEOUTS_MS.triage));
    const proposals = createWorkQueue(this, 'Proposals', Duration.millis(FUNCTION_TIMEOUTS_MS.gate));
    const advisorRequests = createAdvisorQueue(this, 'Cases', Duration.millis(FUNCTION_TIMEOUTS_MS.advisor));
    const diagnoses = createAdvisorQueue(this, 'Diagnoses', Duration.millis(FUNCTION_TIMEOUTS_MS.gate));

    const executor = new GateFunction(this, 'Executor', {
      name: 'executor',
      environment: { TABLE },
      statements: buildExecutorPermissions(this.table),
      logRemovalPolicy: removalPolicy,
    });
    // An action request expires within 2 minutes, so an older event is useless.
    executor.function.configureAsyncInvoke({ maxEventAge: Duration.minutes(2) });

    const gateEnvironment = {
      TABLE,
      BUCKET: this.ledger.bucketName,
      EXECUTOR: executor.function.functionName,
      NOTIFY_TOPIC: notify.topicArn,
      PAGE_TOPIC: page.topicArn,
      NOTIFY_FORMAT: formats.notify,
      PAGE_FORMAT: formats.page,
    };
    const gate = new GateFunction(this, 'Gate', {
      name: 'gate',
      environment: {
        ...gateEnvironment,
        TRIAGE_QUEUE_ARN: proposals.queueArn,
        ADVISOR_QUEUE_ARN: diagnoses.queueArn,
      },
      statements: buildGatePermissions(this.table, this.ledger, executor.function, [notify, page]),
      logRemovalPolicy: removalPolicy,
    });
    gate.consumeQueue(proposals, { maxConcurrency: 5, reportBatchItemFailures: true });
    gate.consumeQueue(diagnoses, { maxConcurrency: 2, reportBatchItemFailures: true });

    // A separate function, so that an error in its resource policy cannot block the queues' invocations.
    const api = new GateFunction(this, 'Api', {
      name: 'api',
      environment: gateEnvironment,
      statements: buildGatePermissions(this.table, this.ledger, executor.function, [notify, page]),
      logRemovalPolicy: removalPolicy,
    });
    const { url } = addExclusiveFunctionUrl(api);
    this.callerPolicy = new ManagedPolicy(this, 'CallerPolicy', {
      description: 'Find healgate and call it through its URL',
      statements: buildCallerPermissions(api.function),
    });
    new CfnOutput(this, 'CallerPolicyArn', {
      value: this.callerPolicy.managedPolicyArn,
      description: 'Attach this to each role that runs healgate commands',
    });
    this.auditorPolicy = new ManagedPolicy(this, 'AuditorPolicy', {
      description: "Find healgate, and read its ledger and the ledger's heads",
      statements: buildAuditorPermissions(this.table, this.ledger),
    });
    Validations.of(this.auditorPolicy).acknowledge({
      id: 'AwsSolutions-IAM5',
      reason: "The wildcard covers only the ledger's keys, and an audit reads every one.",
    });
    new CfnOutput(this, 'AuditorPolicyArn', {
      value: this.auditorPolicy.managedPolicyArn,
      description: 'Attach this to each role that exports or verifies the ledger',
    });

    const triage = new GateFunction(this, 'Triage', {
      name: 'triage',
      environment: { TABLE, QUEUE_URL: proposals.queueUrl, DIAGNOSIS_QUEUE_URL: advisorRequests.queueUrl },
      statements: buildTriagePermissions(this.table, [proposals, advisorRequests]),
      logRemovalPolicy: removalPolicy,
    });
    // Each cold start lists every policy, so `maxConcurrency` limits cold starts during a burst of alarms.
    triage.consumeQueue(events, { maxConcurrency: 2 });
    addEventRules(this, events, triage.function);

    const advisor = new GateFunction(this, 'Advisor', {
      name: 'advisor',
      environment: { QUEUE_URL: diagnoses.queueUrl },
      statements: buildAdvisorPermissions(diagnoses),
      logRemovalPolicy: removalPolicy,
    });
    // Model calls are slow: in a fleet-wide outage, more advisors would exhaust the account's concurrency.
    advisor.consumeQueue(advisorRequests, { maxConcurrency: 2, batchSize: 1, reportBatchItemFailures: true });

    restrictSenders(proposals, triage);
    restrictSenders(advisorRequests, triage);
    restrictSenders(diagnoses, advisor);

    const storedSettings = { v: 1, ...this.validateSettings(settings) };
    const settingsParameter = createJsonParameter(this, 'Settings', SETTINGS_PARAMETER, storedSettings);
    // Otherwise the first sweep could find no settings, and page about it.
    triage.function.node.addDependency(settingsParameter);

    const functions = { triage: triage.function, gate: gate.function, api: api.function, executor: executor.function };
    const deadLetters = [events, proposals].flatMap(({ deadLetterQueue }) => deadLetterQueue?.queue ?? []);
    const monitoring = new Monitoring(this, 'Watch', { page, functions, proposals, deadLetters, dashboard });
    createJsonParameter(this, 'Addresses', GATE_PARAMETER, {
      v: 1,
      url,
      table: TABLE,
      bucket: this.ledger.bucketName,
      topics: { notify: notify.topicArn, page: page.topicArn },
      deadLetters: deadLetters.map(({ queueUrl }) => queueUrl),
      alarms: monitoring.alarmNames,
      namespace: METRIC_NAMESPACE,
      policyKeys: listKnownPolicyKeys(),
    } satisfies Required<Addresses>);
  }

  /** Protects a service in any stack of this app. The resources are added to the service's stack. */
  protect(target: ProtectableConstruct, options: ProtectOptions = {}): Protection {
    requireSameEnvironment(this, target, 'a gate heals only its own account and region. Deploy another there.');
    const name = options.name ?? target.node.id;
    reserveService(target, `gate ${this.node.path}`, name, target.node.path);
    // Not a child of the target: an alarm that depends on the target would then depend on its own policy.
    return new Protection(Stack.of(target), `Protect-${name}`, { ...options, target });
  }

  private validateTopic(topic: ITopic): void {
    if (!topic) throwConstructError(this, '`notify` must be an SNS topic, or escalations cannot be published.');
    if (topic.fifo) throwConstructError(this, `${topic.node.path} is a FIFO topic, which would reject every notice.`);
    requireSameEnvironment(this, topic, 'the gate could not publish to it.', ['region']);
  }

  private validateFormats(format: HealingGateProps['noticeFormat'], isSameTopic: boolean) {
    const formatByTopic = typeof format === 'object' ? format : { notify: format, page: format };
    const formats = validateProps(this, formatsSchema, formatByTopic, '`noticeFormat`');
    if (isSameTopic && formats.notify !== formats.page)
      throwConstructError(this, '`noticeFormat` gives one topic two formats. Set `page` to a second topic.');
    return formats;
  }

  private validateSettings(settings: FleetSettings): object {
    const proposers = Object.entries(settings.proposers ?? {});
    const resolvedProposers = proposers.map(([name, { principal, ...grant }]) => [
      name,
      { ...grant, principal: principal && replaceToken(principal, 'arn:aws:iam::111122223333:role/token') },
    ]);
    const input = { ...settings, proposers: Object.fromEntries(resolvedProposers) };
    const validated = validateProps(this, fleetSettingsSchema, input, 'a setting');
    return { ...validated, proposers: Object.fromEntries(proposers) };
  }
}
