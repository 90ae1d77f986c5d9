import { expect, it, onTestFinished, vi } from 'vitest';
import { withProgress } from '../../lib/cli/progress.ts';

it.each([true, false])('withProgress writes only on a terminal (%s)', async (isTTY) => {
  const write = vi.fn();
  const spy = vi.spyOn(process, 'stderr', 'get').mockReturnValue({ isTTY, write } as never);
  onTestFinished(() => spy.mockRestore());
  await withProgress('Verifying', async (progress) => progress(1, 2));
  expect(write.mock.calls.flat()).toEqual(isTTY ? ['\r\x1b[KVerifying: 1 of 2', '\r\x1b[K'] : []);
});
