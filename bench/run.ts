// Prints the table of docs/performance.md. Each file in rows/ measures some of its rows.
import { mkdtempDisposableSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseOptions, USAGE } from './options.ts';
import type { BenchmarkOptions, Row } from './row.ts';

interface RowModule {
  measureRows(options: BenchmarkOptions): Promise<Row[]>;
}

function parseOptionsOrExit() {
  try {
    return parseOptions(process.argv.slice(2));
  } catch (error) {
    console.error(`bench: ${(error as Error).message}\nUsage: ${USAGE}`);
    process.exit(2);
  }
}

const { names, seed, peer } = parseOptionsOrExit();
console.log(`Node ${process.versions.node}, ${cpus().length} x ${cpus()[0]?.model}, seed ${seed}\n`);
console.log('| Work | Against | Target | Figure | Met |\n|---|---|---|---|---|');
for (const name of names) {
  using directory = mkdtempDisposableSync(join(tmpdir(), 'healgate-bench-'));
  const { measureRows }: RowModule = await import(`./rows/${name}.ts`);
  for (const { workload, against, target, figure, isMet } of await measureRows({
    seed,
    peer,
    directory: directory.path,
  }))
    console.log(
      `| ${[workload, against, target, figure, isMet === null ? '' : isMet ? 'yes' : '**no**'].join(' | ')} |`,
    );
}
