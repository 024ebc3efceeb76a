// The overview's open runs: those that are stalled or failing, and all that are running.
import { apiUrl, get } from '../core/api.js';
import { h } from '../core/dom.js';
import { FAILURE_LIST } from '../model/failures.js';
import { OPEN_RUN } from '../model/statuses.js';
import * as column from '../parts/columns.js';
import { curlButton } from '../parts/controls.js';
import { countLink } from '../parts/counts.js';
import { failureEntry } from '../parts/failure-entries.js';
import { allClear, card, emptyNote } from '../parts/frames.js';
import { fieldsOf, table } from '../parts/table.js';

const ROWS = 5;
const OPEN = { status: OPEN_RUN.join().toLowerCase() };
const FAILING = { ...OPEN, kind: 'attempts', failed_since: '1h' };

const OPEN_COLUMNS = [
  column.title('Run', 'runs', 'name'),
  column.runStatus,
  column.duration,
  column.count('Step', 'last_step'),
  column.count('Restarts', 'restarts'),
  column.count('GPUs', 'gpus'),
  column.effectiveGoodput,
  column.cluster,
];
const STALLED_COLUMNS = [
  column.title('Run', 'runs', 'name'),
  column.runStatus,
  { ...column.time('Last progress', 'last_progress_time'), style: '' },
  column.count('Step', 'last_step'),
  column.count('GPUs', 'gpus'),
  column.cluster,
];

export async function troubleCards() {
  const [stalled, failing] = await Promise.all([
    loadRuns('Stalled now', { ...OPEN, stalled: 'true' }, STALLED_COLUMNS),
    failingCard(),
  ]);
  if (!stalled.rows && !failing) return allClear('No run is stalled or failing.');
  return [
    stalled.rows &&
      card({ ...stalled.head, note: 'running, but making no progress' }, stalled.rows),
    failing,
  ];
}

export async function runningCard() {
  const { head, rows } = await loadRuns('Running now', OPEN, OPEN_COLUMNS);
  return card(head, rows ?? emptyNote('Nothing is running'));
}

/**
 * The newest few, and a link to all.
 * @param {string} title
 * @param {Query} filters
 * @param {Column[]} columns
 */
async function loadRuns(title, filters, columns) {
  const url = apiUrl('runs', { ...filters, limit: ROWS, fields: fieldsOf(columns) });
  /** @type {[Listing, Summary]} */
  const [{ items }, { total }] = await Promise.all([
    get(url),
    get(apiUrl('summary/runs', { ...filters, group_by: 'status' })),
  ]);
  return {
    head: { title, actions: [countLink('runs', filters, total, 'run'), curlButton(url)] },
    rows: items.length ? table(title, columns, items) : null,
  };
}

async function failingCard() {
  const url = apiUrl('failures', { ...FAILING, limit: ROWS });
  /** @type {{total: number, items: FailureItem[]}} */
  const { total, items } = await get(url);
  if (!total) return null;
  return card(
    {
      title: 'Failing now',
      note: 'runs that are still open, and failed in the last hour',
      actions: [countLink(FAILURE_LIST, FAILING, total, 'failure'), curlButton(url)],
    },
    h('ul.entries', items.map(failureEntry)),
  );
}
