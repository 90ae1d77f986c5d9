import * as z from 'zod';

export const createAwsNameSchema = (resource: string): z.ZodString =>
  z.string().regex(/^[\w-]{1,255}$/, `must be the ${resource}'s name (letters, digits, - and _), not its ARN`);
