import { expect, it } from 'vitest';
import { createSsmPolicies } from '../../lib/aws/policies.ts';
import { replyWithError, startCannedAws } from './canned-aws.ts';

it('lists policies by service, past an empty page', async () => {
  const lastPage = { Parameters: [{ Name: '/healgate/services/pay', Value: '{}' }] };
  await startCannedAws({
    GetParametersByPath: ({ NextToken }) => (NextToken ? lastPage : { Parameters: [], NextToken: 'n' }),
  });
  expect(await createSsmPolicies().list()).toEqual(new Map([['pay', '{}']]));
});

it('resumes pagination after a page is throttled three times', async () => {
  const buildPage = (name, NextToken) => ({
    Parameters: [{ Name: `/healgate/services/${name}`, Value: '{}' }],
    NextToken,
  });
  const replies = [buildPage('cart', 'n'), ...Array(3).fill(replyWithError('ThrottlingException')), buildPage('pay')];
  const aws = await startCannedAws({ GetParametersByPath: (_, callIndex) => replies[callIndex] });
  expect([...(await createSsmPolicies().list()).keys()]).toEqual(['cart', 'pay']);
  expect(aws.getInputs('GetParametersByPath').at(-1).NextToken).toBe('n');
});

it('returns undefined for a missing parameter, and throws for a denied one', async () => {
  await startCannedAws({
    GetParameter: ({ Name }) =>
      replyWithError(Name === '/healgate/settings' ? 'ParameterNotFound' : 'AccessDeniedException'),
  });
  expect(await createSsmPolicies().getSettings()).toBeUndefined();
  await expect(createSsmPolicies().get('pay')).rejects.toMatchObject({ name: 'AccessDeniedException' });
});
