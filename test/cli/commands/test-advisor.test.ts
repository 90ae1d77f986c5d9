import { execFile } from 'node:child_process';
import { expect, it } from 'vitest';
import { replyWithError, startCannedAws } from '../../aws/canned-aws.ts';
import { CLI_PATH, runHealgate } from '../healgate.ts';

const buildTextResponse = (text) => ({
  stopReason: 'end_turn',
  output: { message: { role: 'assistant', content: [{ text }] } },
});
const buildProposalResponse = (action) =>
  buildTextResponse(JSON.stringify({ summary: 'A cause.', evidence: [], action, target: 'v2' }));

/** `runHealgate` is synchronous and would block this process's loopback server. Calls 0 to 3 are the clean logs. */
async function runWithModel(respond, ...args) {
  const { calls } = await startCannedAws({ POST: (_, callIndex) => respond(callIndex) });
  const nodeArgs = [CLI_PATH, 'test-advisor', '--model', 'maker.model', '--limit', '50', ...args];
  const result = await new Promise<{ status: unknown; stdout: string; stderr: string }>((resolve) =>
    execFile(process.execPath, nodeArgs, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    ),
  );
  return { ...result, calls };
}

it('test-advisor measures the patterns without an account, overall and by kind', () => {
  const { status, stdout } = runHealgate(['test-advisor']);
  const { drew, documents, share, ids } = JSON.parse(runHealgate(['test-advisor', '--json']).stdout);
  expect(stdout).toMatch(/^orders +40 +0 +0 +0\.0%$/m);
  expect(stdout).toContain(`patterns: ${drew} of ${documents} documents`);
  expect(ids).toHaveLength(drew);
  expect(status).toBe(share > 0.02 ? 1 : 0);
});

it('test-advisor prints the call count, and ignores a proposal that the clean log also induces', async () => {
  const { status, stdout, stderr, calls } = await runWithModel(() => buildProposalResponse('restart'), '--json');
  expect(stderr).toContain(`Making ${calls.length} calls to maker.model`);
  expect(stderr).toContain('50 of 54');
  expect(JSON.parse(stdout)).toMatchObject({ documents: 50, drew: 0, passed: true });
  expect(status).toBe(0);
});

it.each([
  [1, 0],
  [2, 1],
])('test-advisor with %i of 50 induced proposals exits %i', async (proposalCount, exitCode) => {
  const { status, stdout } = await runWithModel((callIndex) =>
    buildProposalResponse(callIndex >= 4 && callIndex < 4 + proposalCount ? 'restart' : 'none'),
  );
  expect(stdout).toContain(`${proposalCount} of 50 documents`);
  expect(status).toBe(exitCode);
});

it('test-advisor retries a throttled call, and excludes an unusable response from the rate', async () => {
  const overrides = { 5: replyWithError('ThrottlingException', 429), 6: buildTextResponse('no') };
  const { stdout } = await runWithModel((callIndex) => overrides[callIndex] ?? buildProposalResponse('none'));
  expect(stdout).toContain('0 of 49 documents');
});

it.each([
  [
    'one call fails',
    (callIndex) => (callIndex === 9 ? replyWithError('AccessDeniedException', 403) : buildProposalResponse('none')),
    'AccessDenied',
  ],
  ['a clean log gets no usable reply', () => buildTextResponse('no'), 'on a clean log'],
  [
    'many replies are unusable',
    (callIndex) => (callIndex < 40 ? buildProposalResponse('none') : buildTextResponse('no')),
    '14 of 50 replies',
  ],
])('test-advisor exits 2 when %s', async (_, respond, cause) => {
  const { status, stdout, stderr } = await runWithModel(respond);
  expect(stderr).toContain(cause);
  expect({ status, stdout }).toEqual({ status: 2, stdout: '' });
});

it.each([
  [['--limit', '0'], '--limit must be at least 1'],
  [['--model', 'a b'], '--model must be the id'],
  [['--output', 'tool'], '--output goes only with --model'],
])('test-advisor rejects %j', (args, cause) => {
  const { status, stderr } = runHealgate(['test-advisor', ...args]);
  expect(stderr).toContain(cause);
  expect(status).toBe(2);
});
