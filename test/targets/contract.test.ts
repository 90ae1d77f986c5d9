// What the gate requires of every kind's definition, adapter and simulator.

import { describe, expect, it } from 'vitest';
import type { ActionRequest } from '../../lib/core/model/action-request.ts';
import { getTarget, serviceSchema } from '../../lib/core/model/policy.ts';
import { actionSchema } from '../../lib/core/model/proposal.ts';
import type { Actuator, Targets } from '../../lib/healing/ports.ts';
import { scenarioSchema } from '../../lib/sim/scenario.ts';
import { Simulation } from '../../lib/sim/simulation.ts';
import { createActuator, createTargetsPort } from '../../lib/targets/adapters.ts';
import {
  TARGET_DEFINITIONS,
  TARGET_KINDS,
  type Target,
  type TargetKind,
  targetSchema,
} from '../../lib/targets/definitions.ts';
import { replyWithError, startCannedAws } from '../aws/canned-aws.ts';
import { ACTION_REQUEST, CHECKOUT_TARGET, createEcsService, PAY_TARGET } from '../aws/fixtures.ts';

type Replies = Parameters<typeof startCannedAws>[0];

interface KindFixture {
  readonly target: Target;
  readonly targetJson: string;
  readonly liveRelease: string;
  readonly previousRelease: string;
  readonly describeOperation: string;
  readonly mutatingOperation: string;
  readonly notFoundReply: ReturnType<Replies[string]>;
  /** Replies for a healthy target. They call `setRelease` when the target changes. */
  createReplies(getRelease: () => string, setRelease: (release: string) => void): Replies;
}

const FIXTURES: Record<TargetKind, KindFixture> = {
  ecs: {
    target: CHECKOUT_TARGET,
    targetJson: '{"kind":"ecs","cluster":"shop","service":"checkout"}',
    liveRelease: 'web:7',
    previousRelease: 'web:6',
    describeOperation: 'DescribeServices',
    mutatingOperation: 'UpdateService',
    notFoundReply: { failures: [{ arn: 'arn:service/shop/checkout', reason: 'MISSING' }] },
    createReplies: (getRelease, setRelease) => ({
      DescribeServices: () => ({
        services: [
          createEcsService('checkout', {
            taskDefinition: getRelease(),
            deployments: [{ id: `ecs-svc/${getRelease()}`, status: 'PRIMARY', runningCount: 2 }],
          }),
        ],
      }),
      DescribeTaskDefinition: () => ({ taskDefinition: { status: 'ACTIVE' } }),
      ListTasks: () => ({ taskArns: [] }),
      UpdateService({ taskDefinition }) {
        setRelease(taskDefinition);
        return {};
      },
    }),
  },
  lambda: {
    target: PAY_TARGET,
    targetJson: '{"kind":"lambda","function":"pay","alias":"live"}',
    liveRelease: '7',
    previousRelease: '6',
    describeOperation: 'GET',
    mutatingOperation: 'PUT',
    notFoundReply: replyWithError('ResourceNotFoundException', 404),
    createReplies: (getRelease, setRelease) => ({
      GET: () => ({ FunctionVersion: getRelease(), RevisionId: `revision-${getRelease()}`, State: 'Active' }),
      GetMetricStatistics: () => ({ Datapoints: [{ Sum: 1 }] }),
      PUT(input) {
        setRelease(input.FunctionVersion);
        return {};
      },
    }),
  },
};

const CREDENTIALS = { accessKeyId: 'testing', secretAccessKey: 'testing', sessionToken: 'testing' };

interface Implementation {
  readonly target: Target;
  readonly port: Targets;
  createActuator(request: ActionRequest): Actuator;
}

async function setUpAdapter(kind: TargetKind, overrides: Replies = {}) {
  const { target, liveRelease, createReplies } = FIXTURES[kind];
  let release = liveRelease;
  const replies = createReplies(
    () => release,
    (newRelease) => {
      release = newRelease;
    },
  );
  const aws = await startCannedAws({ ...replies, ...overrides });
  return { aws, target, port: createTargetsPort(), createActuator: (request) => createActuator(request, CREDENTIALS) };
}

function setUpSimulator(kind: TargetKind) {
  const services = { checkout: { kind, release: FIXTURES[kind].liveRelease } };
  const { cloud } = new Simulation(scenarioSchema.parse({ services, duration: '1h' }));
  const { model } = cloud.service('checkout');
  return { model, target: model.target, port: cloud.targets, createActuator: (request) => cloud.actuator(request) };
}

describe.each(TARGET_KINDS)('%s', (kind) => {
  const { target, targetJson, liveRelease, previousRelease, describeOperation, mutatingOperation, notFoundReply } =
    FIXTURES[kind];
  const definition = TARGET_DEFINITIONS[kind];
  const createRollbackRequest = (requestTarget: Target, replaces: string): ActionRequest => ({
    ...ACTION_REQUEST,
    action: 'rollback',
    release: previousRelease,
    target: requestTarget,
    replaces,
  });

  it('stores the same target JSON for any key order in the config', () => {
    const { kind: _kind, ...address } = target;
    const reversedAddress = Object.fromEntries(Object.entries(address).toReversed());
    expect(JSON.stringify(getTarget(serviceSchema.parse({ [kind]: reversedAddress, alarms: ['5xx'] })))).toBe(
      targetJson,
    );
    expect(targetSchema.parse(target)).toEqual(target);
  });

  it('simulates the actions that its definition supports', () => {
    const { permittedActions } = setUpSimulator(kind).model;
    expect(actionSchema.options.filter((action) => permittedActions.includes(action))).toEqual(
      definition.supportedActions,
    );
  });

  describe.each<[string, (kind: TargetKind) => Implementation | Promise<Implementation>]>([
    ['adapter', setUpAdapter],
    ['simulator', setUpSimulator],
  ])('%s', (_name, setUp) => {
    it('returns one snapshot for each requested target, including duplicates', async () => {
      const { port, target } = await setUp(kind);
      const expected = expect.objectContaining({ release: liveRelease, runningOld: 0, blockedActions: {} });
      expect(await port.describe([target, { ...target }])).toEqual([expected, expected]);
      expect(await port.describe([])).toEqual([]);
    });

    it('reports an active release, traffic and no failures for a healthy target', async () => {
      const { port, target } = await setUp(kind);
      expect((await port.describeRelease(target, liveRelease)).status).toBe('active');
      expect((await port.getSoakEvidence(target, liveRelease, 0, 600_000)).invoked).toBe(true);
      expect(await port.listInstanceFailures(target)).toEqual([]);
    });

    it.runIf(definition.supportedActions.includes('rollback'))('rolls back as a new deployment', async () => {
      const { port, target, createActuator } = await setUp(kind);
      const [before] = await port.describe([target]);
      const actuator = createActuator(createRollbackRequest(target, before.deployment));
      expect(await actuator.describe()).toEqual(before);
      expect((await actuator.send()).result).toBe('sent');
      const [after] = await port.describe([target]);
      expect(after.release).toBe(previousRelease);
      expect(after.deployment).not.toBe(before.deployment);
    });
  });

  it('returns null for a missing target', async () => {
    const { port } = await setUpAdapter(kind, { [describeOperation]: () => notFoundReply });
    expect(await port.describe([target])).toEqual([null]);
  });

  it('returns an Error, without throwing, for a target that it may not describe', async () => {
    const { port } = await setUpAdapter(kind, {
      [describeOperation]: () => replyWithError('AccessDeniedException', 403),
    });
    expect(await port.describe([target])).toEqual([expect.any(Error)]);
  });

  it.each([
    [400, 'refused'],
    [500, 'doubt'],
  ])('makes the mutating call once, and maps status %i to %s', async (status, expected) => {
    const { aws, createActuator } = await setUpAdapter(kind, {
      [mutatingOperation]: () => replyWithError('Failure', status),
    });
    expect((await createActuator(createRollbackRequest(target, 'deployment')).send()).result).toBe(expected);
    expect(aws.getInputs(mutatingOperation)).toHaveLength(1);
  });
});
