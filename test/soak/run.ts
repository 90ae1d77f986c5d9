// npm run test:soak -- [SCENARIO_COUNT] [FIRST_SEED]. Each seed generates 1,000 scenarios.
import { bundleSoak } from './bundle.ts';

const [scenarioCount = 20_000, firstSeed = Date.now() % 1e9] = process.argv.slice(2).map(Number);
// Simulated errors are frequent, and capturing their stack traces is slow.
Error.stackTraceLimit = 0;
const runSoak = await bundleSoak(`run-${firstSeed}`);
const totals = { scenarios: 0, actions: 0, pages: 0, failures: 0 };
for (let seed = firstSeed; totals.scenarios < scenarioCount; seed++) {
  const { failure, ...counts } = await runSoak({ seed, numRuns: Math.min(1000, scenarioCount - totals.scenarios) });
  for (const [key, value] of Object.entries({ ...counts, failures: failure ? 1 : 0 })) totals[key] += value;
  if (failure) console.error(failure);
  console.log(`seed ${seed}`, JSON.stringify(totals));
}
process.exitCode = totals.failures > 0 ? 1 : 0;
