// The points of the charts, as a table.
import { h } from '../core/dom.js';
import { exactly, formats, whole } from '../core/format.js';
import { within } from '../model/curves.js';
import { downloadButton, pageOf } from '../parts/controls.js';
import { emptyNote } from '../parts/frames.js';
import { table } from '../parts/table.js';
import { nothing } from '../parts/values.js';

const PAGE_SIZE = 15;

/**
 * A row for each step of each attempt, the last first.
 * @param {Curve[]} curves
 * @param {string[]} metrics
 * @param {Axis} axis
 * @param {{whose: string, csvUrl: string}} options `whose` heads the curves' labels
 */
export function pointTable(curves, metrics, axis, { whose, csvUrl }) {
  /** @type {Map<string, any>} */
  const byStep = new Map();
  for (const { name, label, color, points } of curves) {
    const repeats = new Map(); // a step can be reported several times
    for (const point of within(points, axis.range)) {
      repeats.set(point.step, (repeats.get(point.step) ?? 0) + 1);
      const id = `${color} ${label} ${point.step} ${repeats.get(point.step)}`;
      if (!byStep.has(id)) byStep.set(id, { ...point, id, label, values: new Map() });
      byStep.get(id).values.set(name, point.value);
    }
  }
  if (!byStep.size) return emptyNote('No points here');

  /** @type {Column[]} */
  const columns = [
    { label: 'Step', fields: [], style: 'number', cell: (row) => whole(row.step) },
    { label: whose, fields: [], cell: (row) => row.label },
    { label: 'Time', fields: [], style: 'minor', cell: (row) => formats.full.format(row.time) },
    ...metrics.map((name) => ({
      label: name,
      fields: [],
      style: 'number',
      cell: (/** @type {Row} */ { values }) =>
        values.has(name) ? exactly(values.get(name)) : nothing(),
    })),
  ];
  const all = [...byStep.values()].sort((a, b) => b.x - a.x);
  const { rows, pager } = pageOf(all, PAGE_SIZE, 'points');
  return [
    table('Points', columns, rows),
    pager,
    h(
      'div.card-foot',
      curves.some(({ isThinned, points }) => isThinned && within(points, axis.range).length) &&
        h('span.muted', 'These are the points that are drawn. Zoom in for those between them.'),
      h('div.actions', downloadButton('Every point as CSV', csvUrl, 'metrics.csv')),
    ),
  ];
}
