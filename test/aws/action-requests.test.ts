import { expect, it } from 'vitest';
import { createActionRequestStore } from '../../lib/aws/action-requests.ts';
import { closeConnection, replyWithError, startCannedAws } from './canned-aws.ts';
import { ACTION_REQUEST } from './fixtures.ts';

const buildClaimResponse = (v: string) => ({
  Attributes: { v: { N: v }, order: { S: JSON.stringify(ACTION_REQUEST) } },
});

it('grants a claim whose response was lost only to the same caller', async () => {
  let holder: string | undefined;
  await startCannedAws({
    UpdateItem({ ConditionExpression, ExpressionAttributeValues: values }) {
      if (holder === undefined) {
        holder = values[':caller'].S;
        return closeConnection;
      }
      const isHolder = ConditionExpression.includes('claimedBy = :caller') && values[':caller'].S === holder;
      return isHolder ? buildClaimResponse('1') : replyWithError('ConditionalCheckFailedException');
    },
  });
  const store = createActionRequestStore('t');
  expect(await store.claim(ACTION_REQUEST.id, 'a')).toEqual(ACTION_REQUEST);
  expect(await store.claim(ACTION_REQUEST.id, 'b')).toBeUndefined();
});

it('rejects an action request in an unknown format', async () => {
  await startCannedAws({ UpdateItem: () => buildClaimResponse('2') });
  await expect(createActionRequestStore('t').claim(ACTION_REQUEST.id, 'a')).rejects.toThrow('does not know');
});

it('rethrows AccessDeniedException from a claim', async () => {
  await startCannedAws({ UpdateItem: () => replyWithError('AccessDeniedException') });
  await expect(createActionRequestStore('t').claim(ACTION_REQUEST.id, 'a')).rejects.toMatchObject({
    name: 'AccessDeniedException',
  });
});
