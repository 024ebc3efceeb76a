// An axis for the values that trials gave one setting, be they numbers or not.
import { settingText, tickLabels } from '../core/format.js';
import { BY_NAME } from './curves.js';
import { valueScale } from './scales.js';

const MOST_CATEGORIES = 6;
const SPREAD = 0.5; // of a category's width, so that its dots do not hide each other
const GOLDEN_RATIO = 0.618034; // its multiples spread evenly

/**
 * @typedef {object} SettingAxis
 * @property {number[]} shares where each value lies, from 0 to 1; NaN if nowhere
 * @property {{share: number, label: string}[]} ticks
 * @property {boolean} isLog
 */

/**
 * @param {unknown[]} values
 * @returns {SettingAxis}
 */
export function settingAxis(values) {
  const isNumeric = values.every((value) => value == null || typeof value === 'number');
  return isNumeric
    ? numeric(values.map((value) => Number(value ?? NaN)))
    : categorical(values.map(settingText));
}

/** @param {number[]} values */
function numeric(values) {
  const isLog = isSpacedByPowers(values);
  const { share, ticks } = valueScale(values, isLog);
  const labels = tickLabels(ticks);
  return {
    shares: values.map(share),
    ticks: ticks.map((tick, index) => ({ share: share(tick), label: labels[index] })),
    isLog,
  };
}

/**
 * Such a search has a wide range, and most of its values near the low end.
 * @param {number[]} values
 */
function isSpacedByPowers(values) {
  const sorted = [...new Set(values)].filter(Number.isFinite).sort((a, b) => a - b);
  const [low, median, high] = [0, 0.5, 1].map(
    (share) => sorted[Math.floor(share * (sorted.length - 1))],
  );
  return low > 0 && high >= 50 * low && high >= 4 * median;
}

/** @param {string[]} texts the first to come get a place each, and the rest share one */
function categorical(texts) {
  const all = [...new Set(texts)];
  const own = (all.length > MOST_CATEGORIES ? all.slice(0, MOST_CATEGORIES - 1) : all).sort(
    BY_NAME.compare,
  );
  const labels = own.length < all.length ? [...own, `${all.length - own.length} others`] : own;
  return {
    shares: texts.map((text, index) => {
      const place = own.includes(text) ? own.indexOf(text) : own.length;
      const offset = SPREAD * (((index * GOLDEN_RATIO + 0.5) % 1) - 0.5);
      return (place + 0.5 + offset) / labels.length;
    }),
    ticks: labels.map((label, place) => ({ share: (place + 0.5) / labels.length, label })),
    isLog: false,
  };
}
