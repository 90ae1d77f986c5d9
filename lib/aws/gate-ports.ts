import type { GatePorts } from '../healing/ports.ts';
import { createS3Archive } from './archive.ts';
import { getRequiredEnv } from './environment.ts';
import { createLambdaInvoker } from './lambda-invoker.ts';
import { createSnsNotifier } from './notifications/notifier.ts';
import { createObserverPorts } from './observer.ts';

/** The ports that the gate and api functions share. `name` is the function's name in its log. */
export function createGatePorts(name: string): GatePorts {
  return {
    ...createObserverPorts(name),
    archive: createS3Archive(getRequiredEnv('BUCKET')),
    notifier: createSnsNotifier({ notify: getRequiredEnv('NOTIFY_TOPIC'), page: getRequiredEnv('PAGE_TOPIC') }),
    startExecutor: createLambdaInvoker(getRequiredEnv('EXECUTOR')),
  };
}
