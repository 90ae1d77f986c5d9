// The CDK app of `healgate deploy`. Its working directory contains `PLAN_FILE`.

import { readFileSync } from 'node:fs';
import { App } from 'aws-cdk-lib';
import { addFleet } from './fleet.ts';
import { PLAN_FILE, planSchema } from './fleet-plan.ts';

try {
  addFleet(new App(), planSchema.parse(JSON.parse(readFileSync(PLAN_FILE, 'utf8'))));
} catch (error) {
  // The cause is in the user's config file, so the stack trace is omitted.
  console.error((error as Error).message);
  process.exit(1);
}
