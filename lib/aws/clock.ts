import { setTimeout } from 'node:timers/promises';
import type { Clock } from '../healing/ports.ts';

export const systemClock: Clock = { now: () => Date.now(), sleep: (durationMs) => setTimeout(durationMs) };
