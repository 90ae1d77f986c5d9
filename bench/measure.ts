// Measures wall time, CPU time and memory.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { getItemAt, sumBy } from './collections.ts';

export type Command = readonly [program: string, ...args: string[]];
export type Measurement = () => number | Promise<number>;

interface CommandOptions {
  readonly env?: NodeJS.ProcessEnv;
  readonly cwd?: string;
}

/** Rejects unless the command exits with status 0. */
export const runCommand = ([program, ...args]: Command, options?: CommandOptions) =>
  promisify(execFile)(program, args, { maxBuffer: 2 ** 28, ...options });

/** Returns the user and system seconds of `command`, and writes its stdout to `output`. Accepts exit status 0 and 1. */
export async function measureCpuSeconds(
  command: Command,
  { output = '/dev/null', ...options }: CommandOptions & { readonly output?: string } = {},
): Promise<number> {
  const script = 'output=$1; shift; "$@" > "$output"; status=$?; times; [ $status -le 1 ]';
  const { stdout } = await runCommand(['bash', '-c', script, 'bench', output, ...command], options);
  const childTimes = getItemAt(stdout.trim().split('\n'), -1).matchAll(/(\d+)m([\d.]+)s/g);
  return sumBy([...childTimes], ([, minutes, seconds]) => 60 * Number(minutes) + Number(seconds));
}

/** Returns a function that runs `task` and returns its wall time in seconds. */
export const createTimedRun = (task: () => unknown) => async (): Promise<number> => {
  const startedAt = performance.now();
  await task();
  return (performance.now() - startedAt) / 1000;
};

/** Returns a function that returns this process's user and system microseconds since this call. */
export function startCpuTimer(): () => number {
  const initialUsage = process.cpuUsage();
  return () => {
    const { user, system } = process.cpuUsage(initialUsage);
    return user + system;
  };
}

/** Returns the peak resident set size of a Node command. */
export async function measurePeakMiB([nodePath, ...args]: Command): Promise<number> {
  const exitHook = "data:text/javascript,process.on('exit',()=>console.error(process.resourceUsage().maxRSS))";
  // The shell forks, because on Linux a child's maxRSS starts at its parent's size.
  const { stderr } = await runCommand([
    'bash',
    '-c',
    '"$@" > /dev/null; true',
    'bench',
    nodePath,
    '--import',
    exitHook,
    ...args,
  ]);
  return Math.round(Number(stderr) / 1024);
}

/** Alternates the two measurements for `roundCount` rounds, and returns the round with the median ratio. */
export async function measurePair(measureSubject: Measurement, measureBaseline: Measurement, roundCount = 5) {
  const rounds = [];
  while (rounds.length < roundCount) {
    const [subject, baseline] = [await measureSubject(), await measureBaseline()];
    rounds.push({ subject, baseline, ratio: subject / baseline });
  }
  rounds.sort((first, second) => first.ratio - second.ratio);
  return getItemAt(rounds, Math.floor(roundCount / 2));
}
