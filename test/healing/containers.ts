import { createGate } from '../../lib/healing/gate/queue-handler.ts';
import { createTriage } from '../../lib/healing/triage/triage.ts';
import { RANK } from '../../lib/sim/scheduler.ts';
import { minutesToMs } from '../sim/simulation-harness.ts';

const VISIBILITY_TIMEOUT_MS = minutesToMs(6);
const MAX_RECEIVE_COUNT = 5;

function createRoundRobin(containerCount, createContainer) {
  const containers = [];
  let invocationCount = 0;
  return () => {
    const index = invocationCount++ % containerCount;
    containers[index] ??= createContainer();
    return containers[index];
  };
}

/**
 * Distributes the invocations of `simulation` round-robin over `gateCount` gate and `triageCount` triage containers.
 * A count of `Infinity` makes every invocation a cold start.
 */
export function installContainers(simulation, { gateCount = 1, triageCount = 1 }) {
  const { cloud, platform, scheduler } = simulation;
  const { policies, store, targets, alarms, archive, notifier } = cloud;
  const ports = { clock: scheduler, log: platform.log, policies, store, targets, alarms };
  const startExecutor = async (payload) => platform.startExecutor(payload);
  const queue = { send: async (bodies) => bodies.forEach((body) => void platform.enqueue(body)) };
  const getGate = createRoundRobin(gateCount, () => createGate({ ...ports, archive, notifier, startExecutor }));
  const getTriage = createRoundRobin(triageCount, () =>
    createTriage({ ...ports, queue, diagnosisQueue: { send: async () => {} } }),
  );
  const scheduleInvocation = (invoke, maxReceiveCount, receiveCount = 1) =>
    scheduler.at(scheduler.now() + (receiveCount > 1 ? VISIBILITY_TIMEOUT_MS : 0), RANK.work, () =>
      invoke(receiveCount).catch(() => {
        if (receiveCount < maxReceiveCount) scheduleInvocation(invoke, maxReceiveCount, receiveCount + 1);
      }),
    );
  platform.sweep = () => scheduleInvocation(() => getTriage().sweep(), 1);
  platform.emitChangeEvent = (signal) =>
    scheduleInvocation(() => getTriage().handleEvents([signal]), MAX_RECEIVE_COUNT);
  platform.enqueue = (body, sourceQueue = 'triage') =>
    scheduleInvocation(
      (receiveCount) => getGate().handleQueueMessage(sourceQueue, body, receiveCount),
      MAX_RECEIVE_COUNT,
    );
  return simulation;
}
