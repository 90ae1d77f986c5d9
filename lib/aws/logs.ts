import { CloudWatchLogsClient, paginateFilterLogEvents } from '@aws-sdk/client-cloudwatch-logs';
import { SECOND_MS } from '../common/duration.ts';
import type { LogLine } from '../core/diagnosis/log-excerpts.ts';
import type { LogReader } from '../healing/ports.ts';
import { CLIENT_CONFIG } from '../sdk/clients.ts';
import { createLogReaderCredentials } from './roles.ts';

/** Per log group. The line that exceeds `bytes` is not truncated, because redaction could miss a partial secret. */
export const LOG_READ_LIMITS = { lines: 1000, bytes: 256 * 1024, pages: 10 } as const;
const TIMEOUT_MS = 10 * SECOND_MS;

async function* readNewestLines(
  client: CloudWatchLogsClient,
  group: string,
  since: number,
  abortSignal: AbortSignal,
): AsyncGenerator<string> {
  const input = { logGroupName: group, startTime: since, startFromHead: false };
  const totals = { lines: 0, bytes: 0, pages: 0 };
  const pages = paginateFilterLogEvents({ client, pageSize: LOG_READ_LIMITS.lines }, input, { abortSignal });
  for await (const { events = [], nextToken } of pages) {
    for (const { message = '' } of events.toSorted((a, b) => (b.timestamp ?? 0) - (a.timestamp ?? 0))) {
      yield message;
      totals.bytes += Buffer.byteLength(message);
      if (++totals.lines >= LOG_READ_LIMITS.lines || totals.bytes >= LOG_READ_LIMITS.bytes) return;
    }
    // A page can be empty before the end. Only a missing `nextToken` ends the search.
    if (++totals.pages >= LOG_READ_LIMITS.pages && nextToken)
      throw new Error(`FilterLogEvents still returned a nextToken after ${LOG_READ_LIMITS.pages} pages`);
  }
}

export function createLogReader({ timeoutMs = TIMEOUT_MS }: { readonly timeoutMs?: number } = {}): LogReader {
  const getCredentials = createLogReaderCredentials();
  return async (policy, since) => {
    const client = new CloudWatchLogsClient({ ...CLIENT_CONFIG, credentials: await getCredentials(policy) });
    const signal = AbortSignal.timeout(timeoutMs);
    const errorMessages: string[] = [];

    async function readLogGroup(source: string): Promise<LogLine[]> {
      const lines: LogLine[] = [];
      try {
        for await (const text of readNewestLines(client, source, since, signal)) lines.push({ source, text });
      } catch (error) {
        errorMessages.push(`${source} (${error})`);
      }
      return lines;
    }

    const lines = (await Promise.all([...new Set(policy.logGroups)].map(readLogGroup))).flat();
    client.destroy();
    // A partial result is useful, but an empty one would be reported as `no_logs`.
    if (lines.length === 0 && errorMessages.length > 0)
      throw new Error(`could not read the log groups ${errorMessages.join(', ')}`);
    return lines;
  };
}
