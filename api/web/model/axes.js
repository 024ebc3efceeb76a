// Round numbers and times to mark on an axis.
import { DAY_MS, duration, formats } from '../core/format.js';

/**
 * Marks from 0 to `highest` or just past it.
 * @param {number} highest
 * @param {number} finestStep
 */
export function valueTicks(highest, finestStep) {
  const rough = Math.max(highest / 4, finestStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  return Array.from({ length: Math.max(Math.ceil(highest / step), 1) + 1 }, (_, i) => i * step);
}

const MAX_TIME_TICKS = 8;
const MAX_FINE_TICKS = 5; // their labels are longer
const MILLISECOND_STEPS = [1, 2, 5, 10, 20, 50, 100, 200, 500];
const TIME_STEPS = [
  ...[1, 2, 5, 10, 15, 30].map((seconds) => seconds * 1000),
  ...[1, 2, 5, 10, 15, 30].map((minutes) => minutes * 60_000),
  ...[1, 2, 3, 6, 12].map((hours) => hours * 3_600_000),
];

/**
 * Undefined unless the span calls for less than a second.
 * @param {number} span
 */
function fineStep(span) {
  return MILLISECOND_STEPS.find((each) => each >= span / MAX_FINE_TICKS);
}

/** @param {number} span */
function timeStep(span) {
  const rough = span / MAX_TIME_TICKS;
  return TIME_STEPS.find((each) => each >= rough) ?? Math.ceil(rough / DAY_MS) * DAY_MS;
}

/**
 * Marks at round lengths of time.
 * @param {number} start
 * @param {number} end
 */
export function elapsedTicks(start, end) {
  const fine = fineStep(end - start);
  const step = fine ?? timeStep(end - start);
  const ticks = [];
  for (let time = Math.ceil(start / step) * step; time <= end; time += step)
    ticks.push({ time, label: fine ? `${time / 1000}s` : duration(time / 1000) });
  return ticks;
}

/**
 * Marks at round times of the reader's clock.
 * @param {number} start
 * @param {number} end
 */
export function timeTicks(start, end) {
  const fine = fineStep(end - start);
  const step = fine ?? timeStep(end - start);
  const zone = new Date(start).getTimezoneOffset() * 60_000;
  const ticks = [];
  for (let time = Math.ceil((start - zone) / step) * step + zone; time <= end; time += step) {
    const isMidnight = (time - zone) % DAY_MS === 0;
    const format = step < 60_000 ? formats.second : isMidnight ? formats.date : formats.minute;
    ticks.push({ time, label: (fine ? formats.millisecond : format).format(time) });
  }
  return ticks;
}
