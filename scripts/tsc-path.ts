import { fileURLToPath } from 'node:url';

/** The compiler's entry point, which the `typescript` package does not list in `exports`. */
export const TSC_PATH = fileURLToPath(new URL('bin/tsc', import.meta.resolve('typescript/package.json')));
