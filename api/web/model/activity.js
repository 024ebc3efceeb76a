// A job's tasks over time, as rows of buckets.
import { shortId } from '../core/format.js';
import { BY_NAME, SIDE } from './curves.js';
import { shareOf } from './scales.js';

const LEAST_HEIGHT = 0.1; // so that a task shows, however short it was

/**
 * @typedef {import('./scales.js').Range} Range
 * @typedef {{range: Range, x: number, tasks: number, running: number, failures: number}} Bucket
 * @typedef {object} ActivityRow
 * @property {string} key
 * @property {string} label
 * @property {string | null} nodeId if there is a record of the node
 * @property {Query | null} filter selects its tasks among the job's, if any can
 * @property {number} total
 * @property {number} failed
 * @property {Bucket[]} buckets those in sight that hold a task
 */

/**
 * The first and last instants of a range that leaves out its end. The API's bounds include theirs.
 * @param {Range} range in whole milliseconds
 */
export function boundsOf([from, to]) {
  return {
    since: new Date(from).toISOString(),
    until: new Date(to - 1).toISOString().replace('Z', '999999Z'),
  };
}

/**
 * A row for each node, those with the most failures first.
 * @param {Activity} activity
 * @param {Range} range
 * @returns {ActivityRow[]}
 */
export function nodeRows(activity, range) {
  const labels = activity.nodes.map(nodeLabel);
  return activity.nodes
    .map((node, index) => {
      const { node_id: nodeId, is_rest: isRest, total, failed } = node;
      const isShared = labels.indexOf(labels[index]) !== labels.lastIndexOf(labels[index]);
      return {
        key: nodeId ?? labels[index],
        label: isShared && nodeId ? `${shortId(nodeId)} ${labels[index]}` : labels[index],
        nodeId: node.node_ip || node.hostname ? nodeId : null,
        filter: isRest ? null : { node_id: nodeId ?? '' },
        total,
        failed,
        buckets: bucketsOf(activity, [node], range),
      };
    })
    .sort(
      (a, b) =>
        b.failed - a.failed ||
        Number(!a.nodeId) - Number(!b.nodeId) ||
        BY_NAME.compare(a.label, b.label),
    );
}

/**
 * @param {Activity} activity
 * @param {Range} range
 * @returns {ActivityRow}
 */
export function totalRow(activity, range) {
  const { total, failed, nodes } = activity;
  const buckets = bucketsOf(activity, nodes, range);
  return { key: 'all', label: 'All nodes', nodeId: null, filter: {}, total, failed, buckets };
}

/** @param {NodeActivity} node */
function nodeLabel({ node_id: id, node_ip: ip, hostname, is_rest: isRest }) {
  if (!id) return isRest ? 'Other nodes' : 'No known node';
  return ip || hostname || shortId(id);
}

/**
 * The server rounds a bucket's width up, so the last ones can lie past the range.
 * @param {Activity} activity
 * @param {NodeActivity[]} nodes are added up
 * @param {Range} range
 * @returns {Bucket[]}
 */
function bucketsOf({ since, bucket_s, buckets }, nodes, [, end]) {
  const [start, width] = [Date.parse(since), Math.round(1000 * bucket_s)];
  return Array.from({ length: buckets }, (_, index) => {
    /** @param {'tasks' | 'running' | 'failures'} field */
    const sum = (field) => nodes.reduce((total, node) => total + node[field][index], 0);
    const from = start + index * width;
    const to = Math.min(from + width, end);
    const counts = { tasks: sum('tasks'), running: sum('running'), failures: sum('failures') };
    return { range: /** @type {Range} */ ([from, to]), x: (from + to) / 2, ...counts };
  }).filter(({ range, tasks }) => tasks > 0 && range[0] < end);
}

/** @param {Bucket[]} buckets */
export function peakOf(buckets) {
  return buckets.reduce((peak, { running }) => Math.max(peak, running), 0);
}

/**
 * An SVG path with a column for each bucket, as tall as the tasks that ran in it are many.
 * @param {Bucket[]} buckets
 * @param {Range} range
 * @param {number} peak fills the height
 */
export function columnsPath(buckets, range, peak) {
  return buckets
    .map((bucket) => {
      const [left, right] = bucket.range.map((x) => (SIDE * shareOf(range, x)).toFixed(1));
      const height = Math.max(bucket.running / (peak || 1), LEAST_HEIGHT);
      return `M${left} ${SIDE}V${Math.round(SIDE * (1 - height))}H${right}V${SIDE}z`;
    })
    .join('');
}
