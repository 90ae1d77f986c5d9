import { expect, it } from 'vitest';
import { createLambdaInvoker } from '../../lib/aws/lambda-invoker.ts';
import { startCannedAws } from './canned-aws.ts';

it('starts the function without waiting for its result', async () => {
  const aws = await startCannedAws({ POST: () => ({}) });
  await createLambdaInvoker('executor')({ decision: 'pay.3' });
  expect(aws.calls).toMatchObject([{ input: { decision: 'pay.3' }, headers: { 'x-amz-invocation-type': 'Event' } }]);
});
