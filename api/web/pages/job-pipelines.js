// A job's Ray Data pipelines. It can have one for each epoch, so only a few are drawn.
import { apiUrl, get } from '../core/api.js';
import { h } from '../core/dom.js';
import { duration, number, plural } from '../core/format.js';
import { listHref } from '../core/route.js';
import { card } from '../parts/frames.js';
import { amounts, measureLegend, pipeline } from '../parts/pipeline.js';
import { recordLink } from '../parts/references.js';
import { moment, statusBadge } from '../parts/values.js';
import { loadDataset } from './dataset.js';

const MOST_DRAWN = 3;
const MOST_FAILED = 2;

/**
 * @param {Row} job
 * @param {Query} ofJob the filters that select its records
 */
export async function pipelinesCard({ cluster, datasets: counts }, ofJob) {
  if (!counts.total) return null;
  const failedCount = counts.by_status.FAILED ?? 0;
  const ofFailed = { ...ofJob, status: 'failed' };
  const chosen = await Promise.all([
    failedCount ? newestIds(ofFailed, MOST_FAILED) : [],
    newestIds(ofJob, MOST_DRAWN),
  ]);
  const ids = [...new Set(chosen.flat())].slice(0, MOST_DRAWN);
  const found = await Promise.all(ids.map((id) => loadDataset(id, cluster)));
  const datasets = found.filter((dataset) => dataset !== null);
  return card(
    {
      title: 'Pipelines',
      note: counts.total > ids.length && (failedCount ? 'the failed and the newest' : 'the newest'),
      actions: measureLegend(datasets),
    },
    datasets.map(headedPipeline),
    h(
      'p.card-foot',
      h('a', { href: listHref('datasets', ofJob) }, plural(counts.total, 'dataset')),
      failedCount > 0 &&
        h('a', { href: listHref('datasets', ofFailed) }, `${number(failedCount)} failed`),
    ),
  );
}

/**
 * @param {Query} filters
 * @param {number} limit
 */
async function newestIds(filters, limit) {
  /** @type {Listing} */
  const { items } = await get(apiUrl('datasets', { ...filters, fields: 'id', limit }));
  return items.map(({ id }) => id);
}

/** @param {Dataset} dataset */
function headedPipeline(dataset) {
  const { id, cluster } = dataset;
  return h(
    'div.dataset',
    { 'data-key': id, role: 'group', 'aria-label': id },
    h(
      'div.dataset-head',
      h('h3', recordLink('datasets', id, cluster, id)),
      statusBadge(dataset),
      h(
        'span.amounts.muted',
        h('span', duration(dataset.duration_s)),
        amounts(dataset),
        moment(dataset.start_time),
      ),
    ),
    pipeline(dataset),
  );
}
