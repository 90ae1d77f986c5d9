// A Stryker test runner that runs all tests in one process. The vitest runner starts new workers for each mutant,
// which takes hours.
import { globSync } from 'node:fs';
import { createRequire } from 'node:module';
import { compileFunction, createContext, Script } from 'node:vm';
import { buildSync } from 'esbuild';
import { expect } from 'vitest';

const TEST_FILE_GLOB = 'test/{core,common}/**/*.test.ts';
/** Interrupts an infinite loop without the cost of a new process. */
const TEST_TIMEOUT_MS = 3000;
/** Tests that are too slow to run for each mutant. Skipping a test can only lower the score. */
const SLOW_TEST_PATTERN = /500 kB|exceeds the sample length|^is idempotent$|regardless of the adjacent lines/;
const MAX_MESSAGE_LENGTH = 200;
/** Stryker's `TestStatus.Success`. */
const STATUS_SUCCESS = 0;

interface TestCase {
  readonly id: string;
  readonly name: string;
  readonly run: () => unknown;
}

/** The global through which instrumented code selects a mutant and records coverage. */
interface InstrumenterState {
  activeMutant?: string;
  currentTestId?: string;
  hitCount?: number;
  hitLimit?: number;
  mutantCoverage?: unknown;
}

interface MutantRunOptions {
  readonly activeMutant: { readonly id: string };
  readonly testFilter?: readonly string[];
  readonly hitLimit?: number;
}

type Register = (name: string, body: () => unknown) => void;

const runScript = new Script('run()');
const scriptContext = createContext();
const require = createRequire(import.meta.url);

// A soft assertion needs a vitest worker. The first failure kills a mutant, so a hard assertion is equivalent.
Object.assign(expect, { soft: expect });

/** Returns a function that evaluates every test file, and the source under test, with the given `require`. */
function compileTestBundle() {
  const imports = globSync(TEST_FILE_GLOB)
    .sort()
    .map((file) => `import './${file}';`);
  const { outputFiles } = buildSync({
    stdin: { contents: imports.join('\n'), resolveDir: process.cwd() },
    bundle: true,
    packages: 'external',
    // In a CommonJS bundle, the default import of an external ES module would be its namespace.
    alias: { 'quick-lru': require.resolve('quick-lru') },
    platform: 'node',
    write: false,
  });
  return compileFunction(outputFiles.map(({ text }) => text).join(''), ['require']);
}

/** Adds vitest's `.each(rows)` to `register`. */
function addEachMethod(register: Register) {
  const each = (rows: readonly unknown[]) => (name: string, body: (...args: unknown[]) => unknown) => {
    const isSpread = rows.every(Array.isArray);
    for (const [index, row] of rows.entries())
      register(`${name} [${index}]`, () => (isSpread ? body(...(row as unknown[])) : body(row)));
  };
  return Object.assign(register, { each });
}

function collectTests(evaluateBundle: ReturnType<typeof compileTestBundle>): TestCase[] {
  const tests: TestCase[] = [];
  const suiteNames: string[] = [];
  const describe = addEachMethod((name, body) => {
    suiteNames.push(name);
    body();
    suiteNames.pop();
  });
  const it = addEachMethod((name, run) => {
    if (SLOW_TEST_PATTERN.test(name)) return;
    tests.push({ id: String(tests.length), name: [...suiteNames, name].join(' > '), run });
  });
  evaluateBundle((specifier: string) => (specifier === 'vitest' ? { describe, expect, it } : require(specifier)));
  return tests;
}

function runWithTimeout<Result>(run: () => Result): Result {
  scriptContext.run = run;
  return runScript.runInContext(scriptContext, { timeout: TEST_TIMEOUT_MS });
}

function createRunner() {
  const globals = globalThis as { __stryker__?: InstrumenterState };
  globals.__stryker__ ??= {};
  const instrumenter = globals.__stryker__;
  const evaluateBundle = compileTestBundle();
  let lastKillerIndex = 0;

  return {
    capabilities: () => ({ reloadEnvironment: true }),

    async dryRun() {
      const tests = [];
      for (const { id, name, run } of collectTests(evaluateBundle)) {
        instrumenter.currentTestId = id;
        const startedAt = performance.now();
        await run();
        tests.push({ id, name, status: STATUS_SUCCESS, timeSpentMs: performance.now() - startedAt });
      }
      instrumenter.currentTestId = undefined;
      return { status: 'complete', tests, mutantCoverage: instrumenter.mutantCoverage };
    },

    async mutantRun({ activeMutant, testFilter, hitLimit }: MutantRunOptions) {
      Object.assign(instrumenter, { activeMutant: activeMutant.id, hitCount: 0, hitLimit });
      let currentTest: TestCase | undefined;
      let nrOfTests = 0;
      try {
        // Evaluated for each mutant, so that a value cached under one mutant cannot kill the next.
        const selectedIds = testFilter && new Set(testFilter);
        const tests = runWithTimeout(() => collectTests(evaluateBundle)).filter(
          ({ id }) => selectedIds?.has(id) ?? true,
        );
        // Adjacent mutants tend to be killed by adjacent tests.
        const getDistance = ({ id }: TestCase) => Math.abs(Number(id) - lastKillerIndex);
        for (currentTest of tests.sort((first, second) => getDistance(first) - getDistance(second))) {
          nrOfTests += 1;
          // The timeout covers the synchronous part of a test. Stryker's own timeout covers the rest.
          await runWithTimeout(currentTest.run);
        }
        return { status: 'survived', nrOfTests };
      } catch (error) {
        const { code, message } = error as NodeJS.ErrnoException;
        if ((instrumenter.hitCount ?? 0) > (hitLimit ?? Infinity) || code === 'ERR_SCRIPT_EXECUTION_TIMEOUT')
          return { status: 'timeout', reason: message };
        if (currentTest) lastKillerIndex = Number(currentTest.id);
        const failureMessage = `${currentTest?.name ?? 'Test collection'}: ${message}`.slice(0, MAX_MESSAGE_LENGTH);
        return { status: 'killed', killedBy: currentTest ? [currentTest.id] : [], failureMessage, nrOfTests };
      }
    },
  };
}

export const strykerPlugins = [{ kind: 'TestRunner', name: 'bundled', factory: createRunner }];
