import { DynamoDBClient, UpdateItemCommand } from '@aws-sdk/client-dynamodb';
import { actionRequestSchema } from '../core/model/action-request.ts';
import type { ActionRequestStore } from '../healing/ports.ts';
import { CLIENT_CONFIG } from '../sdk/clients.ts';
import { ignoreErrors, requireField } from '../sdk/responses.ts';
import {
  CONDITION_FAILED,
  decodeItem,
  getActionRequestKey,
  storedSchema,
  textAttribute,
  toAttributes,
} from './table.ts';

const claimedItemSchema = storedSchema.extend({ order: textAttribute });

export function createActionRequestStore(table: string): ActionRequestStore {
  const client = new DynamoDBClient(CLIENT_CONFIG);
  return {
    async claim(id, caller) {
      const claim = client.send(
        new UpdateItemCommand({
          TableName: table,
          Key: getActionRequestKey(id),
          UpdateExpression: 'SET claimedAt = :now, claimedBy = :caller',
          // `claimedBy = :caller` lets an SDK retry succeed after a lost response, and rejects every other caller.
          ConditionExpression: 'attribute_exists(pk) AND (attribute_not_exists(claimedAt) OR claimedBy = :caller)',
          ExpressionAttributeValues: toAttributes({ ':now': Date.now(), ':caller': caller }),
          ReturnValues: 'ALL_NEW',
        }),
      );
      const response = await ignoreErrors(claim, CONDITION_FAILED);
      if (!response) return undefined;
      const item = decodeItem(claimedItemSchema, requireField(response.Attributes, 'the order'));
      return actionRequestSchema.parse(JSON.parse(item.order));
    },

    async saveResult(id, result) {
      await client.send(
        new UpdateItemCommand({
          TableName: table,
          Key: getActionRequestKey(id),
          UpdateExpression: 'SET report = :report',
          ConditionExpression: 'attribute_exists(pk)',
          ExpressionAttributeValues: toAttributes({ ':report': JSON.stringify(result) }),
        }),
      );
    },
  };
}
