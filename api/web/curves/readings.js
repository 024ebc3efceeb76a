// The values of a chart's curves at its cursor.
import { h } from '../core/dom.js';
import { formats, measure, whole } from '../core/format.js';
import { nearest, readingsAt, within } from '../model/curves.js';
import { shareOf } from '../model/scales.js';
import { cursorLayer } from './cursor.js';
import { readingsBox } from './plot.js';

const MOST_READINGS = 12;

/**
 * @typedef {object} Chart
 * @property {string} name
 * @property {Curve[]} curves
 * @property {Axis} axis
 * @property {import('../model/scales.js').Scale} scale
 * @property {Mark[]} marks
 */

/** @param {Chart} chart with a point in sight */
export function readingsLayer(chart) {
  const { name, curves, axis } = chart;
  const points = curves.flatMap((curve) => within(curve.points, axis.range));
  return cursorLayer({
    name,
    label: `Values of ${name}`,
    axis,
    places: [...new Set(points.map(({ x }) => x))].sort((a, b) => a - b),
    describe: (place) =>
      readingsAt(curves, place)
        .map(({ curve, point }) => `${curve.label}, step ${point.step}: ${measure(point.value)}`)
        .join('. '),
    draw: (place, pointer) => readingsOf(chart, nearest(points, place), pointer),
  });
}

/**
 * @param {Chart} chart
 * @param {Point} point
 * @param {number} pointer
 */
function readingsOf({ curves, axis, scale, marks }, point, pointer) {
  const readings = readingsAt(curves, point.x).slice(-MOST_READINGS);
  const notes = marks.filter(
    ({ range, note }) => note && range[0] <= pointer && pointer <= range[1],
  );
  const saved = marks.find(({ kind, step }) => kind === 'checkpoint' && step === point.step);
  return [
    readings.map(({ curve, point: { x, value } }) => {
      const [left, bottom] = [shareOf(axis.range, x), scale.share(value)];
      const style = { left: `${100 * left}%`, bottom: `${100 * bottom}%` };
      const isInSight = [left, bottom].every((each) => each >= 0 && each <= 1);
      return isInSight && h(`span.spot.color-${curve.color}`, { style });
    }),
    readingsBox(
      shareOf(axis.range, point.x),
      h('strong', axis.describe(point.x)),
      readings.map(({ curve, point: { step, time, value } }) =>
        h(
          `p.reading.color-${curve.color}`,
          h('span.swatch'),
          h('span.clipped', curve.label),
          h('strong.number', measure(value, 6)),
          h(
            'span.muted.number',
            axis.isByStep && step === point.step
              ? formats.second.format(time)
              : `step ${whole(step)}`,
          ),
        ),
      ),
      saved && h('p.muted', 'Checkpoint'),
      [...new Set(notes.map(({ note }) => note))].map((note) => h('p.muted', note)),
    ),
  ];
}
