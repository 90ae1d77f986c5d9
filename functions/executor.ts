import { createActionRequestStore } from '../lib/aws/action-requests.ts';
import { createActuatorFactory } from '../lib/aws/actuators.ts';
import { systemClock } from '../lib/aws/clock.ts';
import { getRequiredEnv } from '../lib/aws/environment.ts';
import { createJsonLogger } from '../lib/aws/logger.ts';
import { handleExecutionRequest } from '../lib/healing/executor/executor.ts';
import type { ExecutorPorts } from '../lib/healing/ports.ts';
import { withInvocationDeadline } from '../lib/sdk/retry.ts';

const ports: ExecutorPorts = {
  clock: systemClock,
  log: createJsonLogger('executor'),
  actionRequests: createActionRequestStore(getRequiredEnv('TABLE')),
  actuators: createActuatorFactory(),
};

export const handler = withInvocationDeadline((payload: unknown) => handleExecutionRequest(ports, payload));
