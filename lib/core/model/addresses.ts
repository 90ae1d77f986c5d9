// The value of `GATE_PARAMETER`, from which the CLI finds a deployed gate's resources.

import * as z from 'zod';

const nonEmptyString = z.string().min(1);

/** Unknown keys are dropped, so that an older CLI can still reach a newer gate. */
export const addressesSchema = z.object({
  v: z.literal(1),
  url: z.url({ protocol: /^https?$/ }),
  table: nonEmptyString,
  bucket: nonEmptyString,
  /** ARNs. */
  topics: z.object({ notify: nonEmptyString, page: nonEmptyString }).optional(),
  /** Queue URLs. */
  deadLetters: z.array(nonEmptyString).optional(),
  /** The names of the alarms that monitor the gate itself. */
  alarms: z.array(nonEmptyString).optional(),
  /** The CloudWatch namespace of the gate's metrics. */
  namespace: nonEmptyString.optional(),
  /** The dotted path of each policy key that the gate knows. */
  policyKeys: z.array(nonEmptyString).optional(),
});

export type Addresses = z.output<typeof addressesSchema>;
