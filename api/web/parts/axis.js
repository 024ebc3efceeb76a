// The horizontal axis that lanes and curves share.
import { h } from '../core/dom.js';
import { duration, formats, whole as wholeNumber } from '../core/format.js';
import { elapsedTicks, timeTicks } from '../model/axes.js';
import { parseRange, roundTicks, shareOf } from '../model/scales.js';

/** @typedef {import('../model/scales.js').Range} Range */

const STEP_TICKS = 7;

/** @type {Record<'step' | 'time' | 'elapsed', Pick<Axis, 'ticks' | 'describe'>>} */
const UNITS = {
  step: {
    ticks: (range) => roundTicks(range, STEP_TICKS, 1).map((x) => ({ x, label: wholeNumber(x) })),
    describe: (x) => `Step ${wholeNumber(x)}`,
  },
  time: {
    ticks: (range) => timeTicks(...range).map(({ time, label }) => ({ x: time, label })),
    describe: (x) => formats.full.format(x),
  },
  elapsed: {
    ticks: (range) => elapsedTicks(...range).map(({ time, label }) => ({ x: time, label })),
    describe: (x) => `${duration(x / 1000)} after the start`,
  },
};

/**
 * @param {keyof UNITS} unit
 * @param {Range} range of all that there is
 * @param {string} [zoom] as the URL has it
 * @returns {Axis}
 */
export function makeAxis(unit, [from, to], zoom) {
  /** @type {Range} */
  const whole = [from, Math.max(to, from + 1)];
  const part = parseRange(zoom, whole);
  return { ...UNITS[unit], isByStep: unit === 'step', whole, zoom: part, range: part ?? whole };
}

/**
 * @param {Axis} axis
 * @param {Range} range
 */
export function isInSight({ range: [from, to] }, range) {
  return range[1] >= from && range[0] <= to;
}

/**
 * The style that puts an element over the part of a range that is in sight.
 * @param {Axis} axis
 * @param {Range} range
 */
export function position(axis, range) {
  const [left, right] = range.map((x) => 100 * Math.min(Math.max(shareOf(axis.range, x), 0), 1));
  return { left: `${left}%`, width: `${right - left}%` };
}

/**
 * Draws the axis behind its rows.
 * @param {Axis} axis
 * @param {...Child} rows
 */
export function onAxis(axis, ...rows) {
  const ticks = axis
    .ticks(axis.range)
    .map(({ x, label }) =>
      h('div.tick', { style: { left: position(axis, [x, x]).left } }, h('span', label)),
    );
  return h('div.timeline', h('div.axis', { 'aria-hidden': 'true' }, ticks), rows);
}
