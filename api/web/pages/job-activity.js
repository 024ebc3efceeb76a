// A job's tasks over time by node. The server counts them in buckets, so any number draws at once.
import { apiUrl, get, recordPath } from '../core/api.js';
import { h } from '../core/dom.js';
import { duration, formats, number, plural } from '../core/format.js';
import { listHref } from '../core/route.js';
import { cursorLayer } from '../curves/cursor.js';
import { canvas, readingsBox } from '../curves/plot.js';
import { zoomButtons } from '../curves/toolbar.js';
import { boundsOf, columnsPath, nodeRows, peakOf, totalRow } from '../model/activity.js';
import { nearest } from '../model/curves.js';
import { shareOf } from '../model/scales.js';
import { makeAxis, onAxis, position } from '../parts/axis.js';
import { legend } from '../parts/bars.js';
import { downloadButton, pageOf } from '../parts/controls.js';
import { card, emptyNote } from '../parts/frames.js';
import { recordLink } from '../parts/references.js';

const NODES_PER_PAGE = 12;

/**
 * @typedef {import('../model/activity.js').ActivityRow} ActivityRow
 * @typedef {import('../model/activity.js').Bucket} Bucket
 * @typedef {(filters: Query) => string | null} Lister the address of some of a row's tasks
 */

/**
 * @param {Row} job
 * @param {Query} ofJob the filters that select its records
 * @param {Route['query']} query
 */
export async function activityCard({ id, cluster, tasks }, ofJob, query) {
  if (!tasks.total) return null;
  /** @type {(part: string, bounds?: Query) => string} */
  const urlOf = (part, bounds) =>
    apiUrl(`${recordPath('jobs', id)}/${part}`, { cluster, ...bounds });
  /** @type {Activity} */
  const whole = await get(urlOf('activity'));
  const axis = makeAxis('time', [Date.parse(whole.since), Date.parse(whole.until)], query.zoom);
  const bounds = axis.zoom ? boundsOf(axis.zoom) : {};
  /** @type {Activity} */
  const activity = await get(urlOf('activity', bounds));

  const nodes = nodeRows(activity, axis.range);
  const { rows, pager } = pageOf(nodes, NODES_PER_PAGE, 'nodes');
  const peak = peakOf(nodes.flatMap(({ buckets }) => buckets));
  const total = nodes.length > 1 && totalRow(activity, axis.range);
  /** @type {(row: ActivityRow, peak: number) => Child} */
  const laneOf = (row, peak) =>
    activityLane(
      row,
      { axis, peak, cluster },
      (filters) =>
        row.filter && listHref('tasks', { ...ofJob, ...row.filter, ...bounds, ...filters }),
    );
  return card(
    {
      title: 'Tasks over time',
      note: `from ${formats.full.format(axis.range[0])}`,
      actions: [
        legend([
          ['Running', 'active'],
          ['Failed', 'bad'],
        ]),
        zoomButtons(axis),
        downloadButton('Trace for Perfetto', urlOf('timeline', bounds), `${id}-timeline.json`),
      ],
    },
    nodes.length
      ? h(
          'div.activity',
          onAxis(
            axis,
            total && laneOf(total, peakOf(total.buckets)),
            rows.map((row) => laneOf(row, peak)),
          ),
        )
      : emptyNote('No tasks here'),
    pager,
  );
}

/**
 * @param {ActivityRow} row
 * @param {{axis: Axis, peak: number, cluster: string}} setting
 * @param {Lister} hrefOf
 */
function activityLane(row, { axis, peak, cluster }, hrefOf) {
  const { key, label, nodeId, total, failed, buckets } = row;
  return h(
    `div.lane.${key === 'all' ? 'whole' : ''}`,
    { 'data-key': key, role: 'group', 'aria-label': label },
    h('span.lane-name.clipped', nodeId ? recordLink('nodes', nodeId, cluster, label) : label),
    h(
      'div.track',
      canvas(h('path', { d: columnsPath(buckets, axis.range, peak) })),
      buckets.length > 0 && bucketLayer(row, axis, hrefOf),
      buckets.map((bucket) => bucket.failures > 0 && failureMark(bucket, axis, hrefOf)),
    ),
    h(
      'span.task-counts',
      h('a', { href: hrefOf({}) }, plural(total, 'task')),
      failed > 0 && h('a.bad', { href: hrefOf({ status: 'failed' }) }, `${number(failed)} failed`),
    ),
  );
}

/**
 * @param {ActivityRow} row
 * @param {Axis} axis
 * @param {Lister} hrefOf
 */
function bucketLayer({ key, label, buckets }, axis, hrefOf) {
  return cursorLayer({
    name: key,
    label: `Tasks on ${label}`,
    axis,
    places: buckets.map(({ x }) => x),
    describe: (place) => bucketFacts(nearest(buckets, place)).join('. '),
    draw(place) {
      const [when, ...counts] = bucketFacts(nearest(buckets, place));
      return readingsBox(
        shareOf(axis.range, place),
        h('strong', when),
        counts.map((count) => h('p', count)),
      );
    },
    open(place) {
      const href = hrefOf(boundsOf(nearest(buckets, place).range));
      if (href) location.assign(href);
    },
  });
}

/** @param {Bucket} bucket */
function bucketFacts({ range: [from, to], tasks, running, failures }) {
  const format = to - from < 1000 ? formats.millisecond : formats.full;
  return [
    `${format.format(from)}, for ${duration((to - from) / 1000)}`,
    plural(tasks, 'task'),
    `${number(running)} running on average`,
    ...(failures ? [`${number(failures)} failed`] : []),
  ];
}

/**
 * The keyboard skips these, which can be many, and has the row's count of failures instead.
 * @param {Bucket} bucket
 * @param {Axis} axis
 * @param {Lister} hrefOf
 */
function failureMark({ range, x, failures }, axis, hrefOf) {
  const { since, until } = boundsOf(range);
  const href = hrefOf({ status: 'failed', 'end_time.gte': since, 'end_time.lte': until });
  const title = `${number(failures)} failed at ${formats.second.format(x)}`;
  return h('a.failures.bad', { href, title, tabindex: -1, style: position(axis, range) });
}
