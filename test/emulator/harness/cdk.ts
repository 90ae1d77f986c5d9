import { createRequire } from 'node:module';
import { buildLoopbackEnv } from '../../setup/loopback.ts';

export const CDK_PATH = createRequire(import.meta.url).resolve('aws-cdk/bin/cdk');

/** The environment in which the CDK CLI deploys to the moto at `endpoint`, and keeps its files in `home`. */
export const buildCdkEnv = (endpoint: string, home: string) => ({
  ...buildLoopbackEnv(process.env, endpoint),
  CDK_HOME: home,
  CDK_S3_FORCE_PATH_STYLE: 'true',
  // moto reads the bucket from a template's URL only when its host is `localhost`.
  AWS_ENDPOINT_URL_S3_FOR_CLOUDFORMATION: endpoint.replace('127.0.0.1', 'localhost'),
});
