import { expect, it } from 'vitest';
import { createLogReader, LOG_READ_LIMITS } from '../../lib/aws/logs.ts';
import { replyWithError, startCannedAws } from './canned-aws.ts';
import { AssumeRole, createPolicy } from './fixtures.ts';

const SINCE = 1_800_000_000_000;
const buildPage = (messages: string[], nextToken?: string) => ({
  events: messages.map((message, index) => ({ message, timestamp: SINCE + messages.length - index })),
  nextToken,
});
const readLines = async (fields?: object, timeoutMs?: number) =>
  (await createLogReader({ timeoutMs })(createPolicy(fields), SINCE)).map(({ source, text }) => `${source} ${text}`);

it('reads the newest lines first, past empty pages, under the log-reader role', async () => {
  const pages = [buildPage([], 'a'), buildPage(['third', 'second'], 'b'), buildPage([], 'c'), buildPage(['first'])];
  const aws = await startCannedAws({ AssumeRole, FilterLogEvents: (_, callIndex) => pages[callIndex] });
  expect(await readLines()).toEqual(['/app third', '/app second', '/app first']);
  expect(aws.getInputs('AssumeRole')).toMatchObject([{ RoleArn: createPolicy().logReaderRole }]);
  expect(aws.getInputs('FilterLogEvents')).toEqual(
    [undefined, 'a', 'b', 'c'].map((nextToken) => ({
      logGroupName: '/app',
      startTime: SINCE,
      startFromHead: false,
      limit: LOG_READ_LIMITS.lines,
      nextToken,
    })),
  );
  for (const { headers } of aws.calls.slice(1)) expect(headers.authorization).toContain('Credential=assumed/');
});

it.each([
  ['lines', Array(600).fill('x'), LOG_READ_LIMITS.lines, 2],
  ['bytes', ['é'.repeat(LOG_READ_LIMITS.bytes / 4)], 2, 2],
  ['pages', ['x'], LOG_READ_LIMITS.pages, LOG_READ_LIMITS.pages],
])('stops reading at the limit on %s', async (_, messages, lines, calls) => {
  const aws = await startCannedAws({
    AssumeRole,
    FilterLogEvents: (_input, callIndex) => buildPage(messages, `page-${callIndex}`),
  });
  expect(await readLines()).toEqual(Array(lines).fill(`/app ${messages[0]}`));
  expect(aws.getInputs('FilterLogEvents')).toHaveLength(calls);
});

it('returns the lines read before the timeout', async () => {
  const aws = await startCannedAws({
    AssumeRole,
    FilterLogEvents: (_, callIndex) => (callIndex === 0 ? buildPage(['x'], 'a') : () => {}),
  });
  expect(await readLines({}, 1500)).toEqual(['/app x']);
  expect(aws.getInputs('FilterLogEvents')).toHaveLength(2);
});

it.each(['ResourceNotFoundException', 'AccessDeniedException'])('reads the other groups after a %s', async (name) => {
  await startCannedAws({
    AssumeRole,
    FilterLogEvents: ({ logGroupName }) => (logGroupName === '/gone' ? replyWithError(name) : buildPage(['x'])),
  });
  expect(await readLines({ logGroups: ['/gone', '/app', '/app'] })).toEqual(['/app x']);
  await expect(readLines({ logGroups: ['/gone'] })).rejects.toThrow(`/gone (${name}`);
});

it('returns no lines only if the search completed', async () => {
  await startCannedAws({
    AssumeRole,
    FilterLogEvents: (_, callIndex) => buildPage([], callIndex === 0 ? undefined : `page-${callIndex}`),
  });
  expect(await readLines()).toEqual([]);
  await expect(readLines()).rejects.toThrow('still returned a nextToken');
});

it('never reads on its own credentials', async () => {
  const aws = await startCannedAws({});
  await expect(readLines({ logReaderRole: undefined })).rejects.toThrow('no log-reader role');
  expect(aws.calls).toEqual([]);
});
