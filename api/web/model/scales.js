// Where a value lies on an axis, and which values to mark there.

/**
 * @typedef {[from: number, to: number]} Range
 * @typedef {{share: (value: number) => number, ticks: number[]}} Scale
 *   `share` is 0 at the low end and 1 at the high one, and not finite for a value with no place
 */

const VALUE_TICKS = 4;
const NOISE = 1e-11; // values that differ by a smaller part are drawn as equal
const MARGIN = 0.06; // of the range, so that no curve runs along an edge

/**
 * Halving first keeps the difference of any two doubles finite.
 * @param {Range} range
 * @param {number} value
 */
export function shareOf([from, to], value) {
  return (value / 2 - from / 2) / (to / 2 - from / 2);
}

/**
 * @param {Range} range
 * @param {number} share
 */
export function valueAt([from, to], share) {
  return from + share * (to - from);
}

/**
 * The lowest and highest finite values, or null.
 * @param {number[]} values
 * @returns {Range | null}
 */
export function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values)
    if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  return low <= high ? [low, high] : null;
}

/**
 * At most `most` + 1 multiples of a round number.
 * @param {Range} range
 * @param {number} most
 */
export function roundTicks([from, to], most, finestStep = 1e-300) {
  const rough = Math.max(to / most - from / most, finestStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(from / step);
  return Array.from({ length: most + 1 }, (_, index) =>
    Number(((first + index) * step).toPrecision(15)),
  ).filter((tick) => tick <= to);
}

/**
 * A scale that holds all these values. On a log scale, only those above zero have a place.
 * @param {number[]} values
 * @param {boolean} isLog
 * @returns {Scale}
 */
export function valueScale(values, isLog) {
  const transform = isLog ? Math.log10 : Number;
  const placed = extent(values.filter((value) => !isLog || value > 0));
  if (!placed) return { share: () => NaN, ticks: [] };
  const [low, high] = placed.map(transform);
  if (placed[1] - placed[0] <= NOISE * Math.abs(placed[1]))
    return {
      share: (value) => (Number.isFinite(transform(value)) ? 0.5 : NaN),
      ticks: [placed[0]],
    };
  /** @param {number} value */
  const share = (value) => MARGIN + (1 - 2 * MARGIN) * shareOf([low, high], transform(value));
  const candidates = isLog && high - low >= 1 ? logTicks([low, high]) : evenTicks(placed);
  return { share, ticks: candidates.length ? candidates : [placed[0]] };
}

/** @param {Range} range */
function evenTicks(range) {
  const few = roundTicks(range, VALUE_TICKS);
  return few.length > 2 ? few : roundTicks(range, 1.5 * VALUE_TICKS);
}

/** @param {Range} exponents */
function logTicks([low, high]) {
  if (high - low >= 2.5)
    return roundTicks([low, high], VALUE_TICKS + 1, 1).map((exponent) => Number(`1e${exponent}`));
  return [0, 1, 2, 3]
    .flatMap((decade) => [1, 3].map((digit) => Number(`${digit}e${Math.floor(low) + decade}`)))
    .filter((tick) => Math.log10(tick) >= low && Math.log10(tick) <= high);
}

/**
 * A range `factor` times as wide, within `whole`, in which `centre` stays where it was.
 * @param {Range} range
 * @param {Range} whole
 * @param {number} factor
 * @param {number} centre
 * @returns {Range}
 */
export function zoomed([from, to], whole, factor, centre) {
  const width = Math.min((to - from) * factor, whole[1] - whole[0]);
  const wanted = centre - (centre - from) * factor;
  const start = Math.max(whole[0], Math.min(wanted, whole[1] - width));
  return [start, start + width];
}

/**
 * `FROM,TO` as a URL has it, cut to `whole`. Null if that leaves nothing.
 * @param {string | undefined} text
 * @param {Range} whole
 * @returns {Range | null}
 */
export function parseRange(text, whole) {
  const [from, to] = (text ?? '').split(',').map(Number);
  const [start, end] = [Math.max(from, whole[0]), Math.min(to, whole[1])];
  return start < end ? [start, end] : null;
}
