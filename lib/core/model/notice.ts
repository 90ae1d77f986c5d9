import * as z from 'zod';

/** A notification. It is stored with the record that triggers it, and sent after the commit. */
export const noticeSchema = z.strictObject({
  v: z.literal(1),
  at: z.number(),
  service: z.string(),
  /** Every service that the notice names. Absent in a notice that release 0.1.0 stored. */
  services: z.array(z.string()).default([]),
  kind: z.enum([
    'acted',
    'healed',
    'confirm',
    'escalated',
    'failing',
    'storm',
    'failed',
    'held',
    'shadow',
    'warning',
    'reverted',
    'removed',
  ]),
  /** It requires a response from an operator. */
  page: z.boolean(),
  /** The same for all notices of one incident. */
  key: z.string(),
  /** Under 100 characters. Contains only fixed text and the service's name. */
  subject: z.string(),
  /** Sentences, which may quote untrusted text. */
  lines: z.array(z.string()),
  /** Commands to run next. */
  next: z.array(z.string()),
  /** A stored notice never expires, so the advisor's summary is read from this evidence when the notice is sent. */
  diagnosisId: z.string().optional(),
});
export type Notice = z.output<typeof noticeSchema>;

/** `chat` is the custom notification of Amazon Q Developer in chat applications, which drops plain text. */
export const noticeFormatSchema = z.enum(['text', 'chat']).default('text');
export type NoticeFormat = z.output<typeof noticeFormatSchema>;
