import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { MessageChannel, Worker } from 'node:worker_threads';

interface FunctionSpec {
  readonly bundle: string;
  readonly exportName: string;
  readonly timeoutMs: number;
  readonly env: NodeJS.ProcessEnv;
}

/** One warm copy of a function. `clockOffsetMs[0]` is added to its `Date.now()`. */
export function startContainer(
  { bundle, env, ...spec }: FunctionSpec,
  clockOffsetMs: Float64Array,
  log: (line: string) => void,
) {
  const worker = new Worker(new URL('runtime.ts', import.meta.url), {
    workerData: { ...spec, bundle: pathToFileURL(bundle).href, clockOffsetMs },
    env,
    execArgv: [],
    stdout: true,
    stderr: true,
  });
  for (const stream of [worker.stdout, worker.stderr]) createInterface(stream).on('line', log);
  const crashed = once(worker, 'error');

  return {
    async invoke(event: unknown) {
      const { port1, port2 } = new MessageChannel();
      worker.postMessage({ event, port: port2 }, [port2]);
      const [outcome] = await Promise.race([once(port1, 'message'), crashed.then(([error]) => [{ error }])]);
      port1.close();
      if (outcome.error) throw new Error(outcome.error);
      return outcome.result;
    },
    stop: () => worker.terminate(),
  };
}
