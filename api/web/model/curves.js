// Series as curves: which to show, their shapes, and their values at a place.
import { extent, shareOf } from './scales.js';

/** The side of the square that paths are drawn in. It is stretched to fit its chart. */
export const SIDE = 1000;

const COUNTERS = /(^|[/_.])(step|epoch|iter|iteration|timestamp)$|^time_(this_iter|total)_s$/i;
const NOT_FINITE = ['NaN', 'Infinity', '-Infinity'];
export const BY_NAME = new Intl.Collator('en', { numeric: true });

/**
 * Losses first, since people look for them, and last what only counts.
 * @param {string[]} names
 */
export function inOrderOfInterest(names) {
  /** @param {string} name */
  const rank = (name) =>
    COUNTERS.test(name) ? 3 : /^(train.)?loss$/i.test(name) ? 0 : /loss/i.test(name) ? 1 : 2;
  return [...new Set(names)].sort((a, b) => rank(a) - rank(b) || BY_NAME.compare(a, b));
}

/** @param {string} metric */
export function isBetterLow(metric) {
  return /loss|err/i.test(metric);
}

/**
 * @param {string[]} names in order of interest
 * @param {number} most
 */
export function usualMetrics(names, most) {
  const measured = names.filter((name) => !COUNTERS.test(name));
  return (measured.length ? measured : names).slice(0, most);
}

/**
 * The members of nested objects, each under its path.
 * @param {object | null} object
 * @param {string} separator
 * @returns {[path: string, value: any][]}
 */
export function flattened(object, separator) {
  return Object.entries(object ?? {}).flatMap(([key, value]) =>
    value && typeof value === 'object' && !Array.isArray(value)
      ? flattened(value, separator).map(
          ([path, leaf]) => /** @type {[string, any]} */ ([key + separator + path, leaf]),
        )
      : [[key, value]],
  );
}

/**
 * The numbers among a record's last results, by name.
 * @param {Row} record
 * @param {string} field
 */
export function metricsOf(record, field) {
  return new Map(
    flattened(record[field], '/')
      .filter(([name]) => !name.startsWith('config/')) // Tune repeats it in each result
      .filter(([, value]) => typeof value === 'number' || NOT_FINITE.includes(value))
      .map(([name, value]) => [name, Number(value)]),
  );
}

/**
 * The API's points in the order of an axis. `Number` reads its "NaN" and "Infinity".
 * @param {Series['points']} points
 * @param {(point: {step: number, time: number}) => number} place
 * @returns {Point[]}
 */
export function placePoints(points, place) {
  return points
    .map(({ step, time, value }) => {
      const when = { step, time: Date.parse(time) };
      return { ...when, x: place(when), value: Number(value) };
    })
    .sort((a, b) => a.x - b.x);
}

/**
 * @param {Point[]} points
 * @param {import('./scales.js').Range} range
 */
export function within(points, [from, to]) {
  return points.filter(({ x }) => x >= from && x <= to);
}

/**
 * SVG paths: a line, which breaks where a value has no place; dots for points that no line
 * reaches; and marks along the top for values that are not finite.
 * @param {Point[]} points
 * @param {import('./scales.js').Range} range
 * @param {(value: number) => number} heightOf
 */
export function pathsOf(points, range, heightOf) {
  const spots = points
    .filter((_, index) => {
      const [before, after] = [points[index - 1] ?? points[0], points[index + 1] ?? points[index]];
      return after.x >= range[0] && before.x <= range[1]; // the line goes on to each edge
    })
    .map(({ x, value }) => ({
      x: (SIDE * shareOf(range, x)).toFixed(1),
      y: SIDE * (1 - heightOf(value)),
      value,
    }));
  /** @param {number} index */
  const isPlaced = (index) => Number.isFinite(spots[index]?.y);
  const paths = { line: '', dots: '', nonFinite: '' };
  spots.forEach(({ x, y, value }, index) => {
    if (!Number.isFinite(value)) paths.nonFinite += `M${x} 25h0`;
    if (!isPlaced(index)) return;
    const spot = `${x} ${y.toFixed(1)}`;
    if (isPlaced(index - 1)) paths.line += `L${spot}`;
    else if (isPlaced(index + 1)) paths.line += `M${spot}`;
    else paths.dots += `M${spot}h0`;
  });
  return paths;
}

/**
 * @template {{x: number}} T
 * @param {T[]} points at least one
 * @param {number} x
 */
export function nearest(points, x) {
  return points.reduce((best, each) => (Math.abs(each.x - x) < Math.abs(best.x - x) ? each : best));
}

/**
 * The point nearest to `x` of each curve that spans it.
 * @param {Curve[]} curves
 * @param {number} x
 */
export function readingsAt(curves, x) {
  return curves
    .filter(({ points }) => points[0]?.x <= x && x <= points[points.length - 1].x)
    .map((curve) => ({ curve, point: nearest(curve.points, x) }));
}

/**
 * The steps that an attempt made in a span of time: from the one it had reached, to its last.
 * @param {{step: number, time: number}[]} known what it reported, and when
 * @param {import('./scales.js').Range} span
 * @returns {import('./scales.js').Range | null}
 */
export function stepsDuring(known, span) {
  const all = extent(known.map(({ step }) => step));
  if (!all) return null;
  const [from, to] = span.map(
    (moment) =>
      extent(known.filter(({ time }) => time <= moment).map(({ step }) => step))?.[1] ?? all[0],
  );
  return [from, to];
}
