// One metric's curves, on an axis that its card draws behind it.
import { h } from '../core/dom.js';
import { exactly, measure, plural } from '../core/format.js';
import { pathsOf, within } from '../model/curves.js';
import { extent, valueScale } from '../model/scales.js';
import { position } from '../parts/axis.js';
import { canvas, valueRules } from './plot.js';
import { readingsLayer } from './readings.js';

/**
 * @param {string} name
 * @param {Curve[]} curves
 * @param {Axis} axis
 * @param {{isLog: boolean, marks?: Mark[], summary: Child}} options
 */
export function chart(name, curves, axis, { isLog, marks = [], summary }) {
  const values = curves.flatMap(({ points }) => within(points, axis.range).map((p) => p.value));
  const scale = valueScale(values, isLog);
  const nonFinite = values.filter((value) => !Number.isFinite(value));
  const unplaced = values.filter((value) => isLog && value <= 0 && value > -Infinity).length;
  return h(
    'div.curves',
    { 'data-key': name, role: 'group', 'aria-label': name },
    h(
      'div.curves-summary',
      h('h3', name),
      summary,
      nonFinite.length > 0 &&
        h(
          'p.non-finite.bad',
          h('span.swatch'),
          `reached ${[...new Set(nonFinite)].map(exactly).join(', ')}`,
        ),
      unplaced > 0 && h('p.muted', `${plural(unplaced, 'point')} ≤ 0 not drawn`),
    ),
    h(
      'div.curves-plot',
      marks.map((mark) => h(`span.mark.${mark.kind}`, { style: position(axis, mark.range) })),
      valueRules(scale),
      canvas(
        curves.map(({ points, color }) =>
          Object.entries(pathsOf(points, axis.range, scale.share)).map(
            ([part, d]) => d && h(`path.${part}.color-${color}`, { d }),
          ),
        ),
      ),
      values.length
        ? readingsLayer({ name, curves, axis, scale, marks })
        : h('p.curves-empty.muted', 'No points here'),
    ),
  );
}

/**
 * The last, lowest and highest values in sight.
 * @param {Curve[]} curves
 * @param {Axis} axis
 */
export function valueSummary(curves, axis) {
  const points = curves.flatMap((curve) => within(curve.points, axis.range));
  if (!points.length) return null;
  const last = points.reduce((latest, each) => (each.time >= latest.time ? each : latest));
  const range = extent(points.map(({ value }) => value));
  return [
    h('p.last-value', measure(last.value)),
    range && range[0] < range[1] && h('p.muted', `${measure(range[0])} to ${measure(range[1])}`),
  ];
}
