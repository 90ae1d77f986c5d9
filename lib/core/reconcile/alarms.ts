import { formatTimestamp } from '../../common/duration.ts';
import type { Observation } from '../model/observation.ts';
import type { Alarm } from '../model/state.ts';
import { appendEvent, type ReconcileContext } from './context.ts';

/** Updates `state.alarms`. A snapshot older than the recorded one is ignored. */
export function updateAlarms(context: ReconcileContext, { alarms, muted, muteUnknown }: Observation): void {
  const { state } = context;
  const { incident } = state;
  // Without an incident the `opened` record suffices. Once the playbook has stopped, a flapping alarm would fill the ledger.
  const isRecorded = incident !== null && incident.escalationCause === null && incident.storm === null;
  state.alarms = alarms.map(({ name, value, since, onset, window, actionsEnabled, suppressed }): Alarm => {
    const known = state.alarms.find((alarm) => alarm.name === name);
    if (known && known.since > since) return known;
    if (isRecorded && known?.value !== value)
      appendEvent(context, { type: 'alarm', alarm: name, value, since: formatTimestamp(since) });
    const isMuted =
      value !== 'OK' && (muted && !muteUnknown?.includes(name) ? muted.includes(name) : Boolean(known?.muted));
    return { name, value, since, onset, window, silenced: !actionsEnabled || suppressed, muted: isMuted };
  });
}
