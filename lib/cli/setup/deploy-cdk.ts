// Runs the CDK CLI on this package's CDK app.

import { spawnSync } from 'node:child_process';
import { mkdtempDisposableSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type DeploymentPlan, PLAN_FILE } from '../../infra/fleet-plan.ts';

const PEER_DEPENDENCIES = ['aws-cdk', 'aws-cdk-lib', 'constructs'];
/** Relative to the bundle in dist/cli. */
const APP_URL = new URL('../lib/infra/fleet-app.js', import.meta.url);
const { resolve } = createRequire(import.meta.url);

export function requireCdk(): void {
  const missingPackages = PEER_DEPENDENCIES.filter((name) => {
    try {
      return !resolve(name === 'aws-cdk' ? 'aws-cdk/bin/cdk' : name);
    } catch {
      return true;
    }
  });
  if (missingPackages.length > 0) {
    throw new Error(
      `deploy needs the CDK installed beside healgate: npm install --save-dev ${missingPackages.join(' ')}`,
    );
  }
}

/** Runs in a temporary directory, so that the user's cdk.json cannot affect the deployment. */
function runCdk(plan: DeploymentPlan, args: readonly string[], output: NodeJS.WriteStream, errorMessage: string): void {
  using directory = mkdtempDisposableSync(join(tmpdir(), 'healgate-'));
  const cwd = directory.path;
  writeFileSync(join(cwd, PLAN_FILE), JSON.stringify(plan));
  // The CDK passes `--app` to a shell, so the package's path, which may need quoting, goes in app.mjs.
  writeFileSync(join(cwd, 'app.mjs'), `import ${JSON.stringify(APP_URL.href)};\n`);
  // With `--ci`, only errors go to standard error.
  const nodeArgs = [resolve('aws-cdk/bin/cdk'), ...args, '--app', 'node app.mjs', '--ci', '--no-notices'];
  const { status, error } = spawnSync(process.execPath, nodeArgs, { cwd, stdio: ['ignore', output, 'inherit'] });
  if (status !== 0) throw error ?? new Error(errorMessage);
}

export function showChanges(plan: DeploymentPlan, output: NodeJS.WriteStream): void {
  // By default the CDK would upload the templates and create change sets.
  const args = ['diff', '*', '--no-change-set', '--no-fail'];
  runCdk(plan, args, output, 'the CDK could not compare the stacks, for the reason above. Nothing was changed.');
}

export function deployStacks(plan: DeploymentPlan): void {
  // The changes are already approved, so `--method direct` skips the slower change sets.
  const args = 'deploy --all --method direct --no-previous-parameters --require-approval never --concurrency 4';
  const errorMessage =
    'the CDK failed, for the reason above. Some stacks may be deployed: fix the error and deploy again.';
  runCdk(plan, args.split(' '), process.stderr, errorMessage);
}
