import type { VerificationResult } from '../../audit/ledger.ts';
import { toPrintable } from '../../common/escape.ts';
import { pluralize } from '../output.ts';

export const formatLedgerSize = ({ records, chains }: VerificationResult): string =>
  `${pluralize(records, 'record')} in ${pluralize(chains, 'chain')}`;

/** Quotes an arbitrary file name or S3 key, so that it cannot be mistaken for an error message. */
const formatChainName = (name: string): string => (/^[\w./-]+$/.test(name) ? name : JSON.stringify(name));

export function formatFindings({ faults, pending }: VerificationResult): string[] {
  return [
    ...faults.map(({ service, seq, what }) =>
      toPrintable(`${formatChainName(service)}${seq === null ? '' : `.${seq}`}: ${what}`),
    ),
    ...(pending > 0 ? [`Pending: ${pluralize(pending, 'record')} that the gate has yet to copy to S3.`] : []),
  ];
}
