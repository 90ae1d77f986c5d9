import type { AlarmStateChange } from '../../lib/sim/backtest-history.ts';
import type { Random } from './random.ts';

/** Returns two weeks of state changes for `alarm`, in bursts that are 6 to 36 hours apart. */
export function generateFlappingHistory({ sampleInteger }: Random, alarm: string): AlarmStateChange[] {
  const changes: AlarmStateChange[] = [];
  const toTimestamp = (minute: number) => Date.UTC(2027, 0, 1, 0, minute);
  for (let minute = sampleInteger(0, 600); minute < 14 * 1440 - 600; minute += sampleInteger(360, 2160)) {
    for (let flapCount = sampleInteger(3, 15); flapCount > 0 && minute < 14 * 1440; flapCount--) {
      changes.push({ alarm, at: toTimestamp(minute), value: 'ALARM' });
      minute += sampleInteger(5, 20);
      changes.push({ alarm, at: toTimestamp(minute), value: 'OK' });
      minute += sampleInteger(5, 30);
    }
  }
  return changes;
}
