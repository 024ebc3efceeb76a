// What runs now, what failed lately, and how the clusters are.
import { anyOf, apiUrl, get } from '../core/api.js';
import { h } from '../core/dom.js';
import { number, percent, plural } from '../core/format.js';
import { loadNamesFor } from '../core/names.js';
import { listHref, recordHref } from '../core/route.js';
import { categoryLabel } from '../model/explanations.js';
import { hoursUnit } from '../model/hours.js';
import { datesOf } from '../model/periods.js';
import { OPEN_RUN } from '../model/statuses.js';
import * as column from '../parts/columns.js';
import { curlButton, periodPicker } from '../parts/controls.js';
import { dayChart } from '../parts/day-chart.js';
import { feedFailures, feedHealth } from '../parts/feeds.js';
import { card, emptyNote, figureRow, pageHeader } from '../parts/frames.js';
import { fieldsOf, table } from '../parts/table.js';
import { moment, statusBadge } from '../parts/values.js';
import { welcome } from './welcome.js';

const ROWS = 8;
const FAILED_ROWS = 5;
const FAILED_RUN = ['ERRORED', 'ABORTED'];
const OPEN = { status: OPEN_RUN.join().toLowerCase() };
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
const STALLED = { stalled: 'true' };
const STALLED_COLUMNS = [
  column.title('Run', 'runs', 'name'),
  column.runStatus,
  { ...column.time('Last progress', 'last_progress_time'), style: '' },
  column.count('Step', 'last_step'),
  column.count('GPUs', 'gpus'),
  column.cluster,
];

/**
 * Every request here reads counters, a short page or a bounded period.
 * @param {Route} route
 * @returns {Promise<View>}
 */
export async function overviewView(route) {
  const dates = datesOf(route);
  const failed = { status: FAILED_RUN.join().toLowerCase(), since: dates[0], sort: '-end_time' };
  const failedFields = 'id,cluster,name,status,inferred,end_time,failure';
  const openUrl = apiUrl('runs', { ...OPEN, limit: ROWS, fields: fieldsOf(OPEN_COLUMNS) });
  const failedUrl = apiUrl('runs', { ...failed, limit: FAILED_ROWS, fields: failedFields });
  const usageUrl = apiUrl('insights/usage', { group_by: 'day', 'start_time.gte': dates[0] });

  /** @type {[Summary, Listing, Listing, Usage, Failures, Row[], Listing, Listing]} */
  const [counts, open, failedRuns, usage, failures, clusters, failing, stalled] = await Promise.all(
    [
      get(apiUrl('summary/runs', { ...OPEN, group_by: 'status' })),
      get(openUrl),
      get(failedUrl),
      get(usageUrl),
      get(apiUrl('insights/failures', { group_by: 'category', since: dates[0] })),
      loadClusters(),
      get(apiUrl('feeds', { status: 'failing', limit: ROWS })),
      get(apiUrl('runs', { ...STALLED, limit: ROWS, fields: fieldsOf(STALLED_COLUMNS) })),
    ],
  );
  const view = { title: 'Overview', kinds: ['runs', 'attempts', 'clusters'] };
  if (!clusters.length) return { ...view, body: [feedFailures(failing.items), welcome()] };
  await loadNamesFor([...open.items, ...stalled.items]);

  const body = [
    pageHeader({ title: 'Overview', actions: periodPicker(dates.length) }),
    feedFailures(failing.items),
    figures(counts, usage, dates.length),
    stalled.items.length > 0 &&
      card(
        {
          title: 'Stalled now',
          note: 'running, but making no progress',
          actions: seeAll(listHref('runs', STALLED)),
        },
        table('Stalled now', STALLED_COLUMNS, stalled.items),
      ),
    card(
      {
        title: 'Running now',
        note: open.next && `the newest ${ROWS} of ${number(counts.total)}`,
        actions: [seeAll(listHref('runs', OPEN)), curlButton(openUrl)],
      },
      open.items.length
        ? table('Running now', OPEN_COLUMNS, open.items)
        : emptyNote('Nothing is running'),
    ),
    h(
      'div.columns',
      card({ title: 'Runs by outcome', note: 'by day started, UTC' }, outcomeChart(dates, usage)),
      card(
        {
          title: hoursUnit(usage).label,
          note: 'by day started, UTC',
          actions: curlButton(usageUrl),
        },
        hoursChart(dates, usage),
      ),
    ),
    h(
      'div.columns',
      card(
        {
          title: 'Failed lately',
          actions: [seeAll(listHref('runs', failed)), curlButton(failedUrl)],
        },
        failedRuns.items.length
          ? h('ul.entries', failedRuns.items.map(failedRun))
          : emptyNote('No run failed in this period'),
      ),
      card(
        {
          title: 'Why attempts failed',
          actions: seeAll(listHref('failures', { days: dates.length })),
        },
        categoryBars(failures, dates[0]),
      ),
    ),
    clustersCard(clusters),
  ];
  return { ...view, body };
}

/** The active clusters, then the newest others, each with its feeds. */
async function loadClusters() {
  /** @type {Listing[]} */
  const lists = await Promise.all([
    get(apiUrl('clusters', { status: 'active', limit: ROWS })),
    get(apiUrl('clusters', { limit: ROWS })),
  ]);
  const byId = new Map(lists.flatMap(({ items }) => items).map((row) => [row.id, row]));
  const clusters = [...byId.values()].slice(0, ROWS);
  if (!clusters.length) return [];
  /** @type {Listing} */
  const feeds = await get(apiUrl('feeds', { cluster: anyOf(...clusters.map(({ id }) => id)) }));
  return clusters.map((row) => ({
    ...row,
    feeds: feeds.items.filter((feed) => feed.cluster === row.id),
  }));
}

/** @param {string} href */
function seeAll(href) {
  return h('a.quiet', { href }, 'See all');
}

/**
 * @param {Counts | undefined} counts
 * @param {string[]} statuses
 */
function countOf(counts, statuses) {
  return statuses.reduce((sum, status) => sum + (counts?.by_status[status] ?? 0), 0);
}

/**
 * @param {Counts} open
 * @param {Usage} usage
 * @param {number} days
 */
function figures(open, usage, days) {
  const failed = countOf(usage, FAILED_RUN);
  const unit = hoursUnit(usage);
  const waiting = open.total - countOf(open, ['RUNNING']);
  return figureRow([
    { label: 'Open runs', value: number(open.total), note: `${number(waiting)} waiting to run` },
    {
      label: `Runs in ${days} days`,
      value: number(usage.total),
      note: plural(usage.restarts, 'restart'),
    },
    {
      label: 'Errored or aborted',
      value: number(failed),
      note: usage.total > 0 && `${percent(failed / usage.total)} of runs`,
    },
    { label: 'Goodput', value: percent(usage.goodput), note: 'of time spent running' },
    {
      label: unit.label,
      value: number(usage[unit.all]),
      note: `${number(usage[unit.failed])} in failed attempts`,
    },
  ]);
}

/**
 * @param {string[]} dates
 * @param {Usage} usage
 * @param {[label: string, tone: string, value: (day: UsageTotals) => number][]} series
 */
function usageChart(dates, usage, series) {
  if (!usage.total) return emptyNote('No run started in this period');
  const days = dates.map((date) => usage.groups.find(({ key }) => key === date));
  return dayChart(
    dates,
    series.map(([label, tone, value]) => ({
      label,
      tone,
      values: days.map((day) => (day ? value(day) : 0)),
    })),
    (date) =>
      listHref('runs', { 'start_time.gte': date, 'start_time.lte': `${date}T23:59:59.999999999Z` }),
  );
}

/**
 * @param {string[]} dates
 * @param {Usage} usage
 */
function outcomeChart(dates, usage) {
  return usageChart(dates, usage, [
    ['Finished', 'good', (day) => countOf(day, ['FINISHED'])],
    ['Aborted', 'stopped', (day) => countOf(day, ['ABORTED'])],
    ['Errored', 'bad.hatched', (day) => countOf(day, ['ERRORED'])],
    ['Open', 'active', (day) => countOf(day, OPEN_RUN)],
  ]);
}

/**
 * @param {string[]} dates
 * @param {Usage} usage
 */
function hoursChart(dates, usage) {
  const { all, failed } = hoursUnit(usage);
  return usageChart(dates, usage, [
    ['Finished or open attempts', 'active', (day) => day[all] - day[failed]],
    ['Failed attempts', 'bad.hatched', (day) => day[failed]],
  ]);
}

/** @param {Row} run */
function failedRun(run) {
  return h(
    'li',
    { 'data-key': run.id },
    h(
      'div.entry-head',
      h('a', { href: recordHref('runs', run) }, run.name || run.id),
      statusBadge(run),
      moment(run.end_time),
    ),
    column.failure.cell(run),
  );
}

/**
 * @param {Failures} failures
 * @param {string} since
 */
function categoryBars({ groups }, since) {
  if (!groups.length) return emptyNote('No attempt failed in this period');
  return h(
    'ul.bars.roomy',
    groups
      .slice(0, ROWS)
      .map(({ key, failures }) =>
        h(
          'li',
          { 'data-key': key },
          h(
            'a.bar-name',
            { href: listHref('attempts', { failure_category: key ?? '', since }) },
            categoryLabel(key),
          ),
          h(
            'span.meter.bad',
            h('span', { style: { width: `${(100 * failures) / groups[0].failures}%` } }),
          ),
          h('span.number', number(failures)),
        ),
      ),
  );
}

/** @param {Row[]} clusters */
function clustersCard(clusters) {
  /** @type {Column[]} */
  const columns = [
    column.title('Cluster', 'clusters', 'name'),
    column.status,
    column.text('Team', 'team'),
    { label: 'Feeds', fields: [], cell: (row) => feedHealth(row.feeds) },
    column.time('Last event', 'last_event_time'),
  ];
  return card(
    { title: 'Clusters', actions: [seeAll(listHref('clusters')), curlButton(apiUrl('clusters'))] },
    table('Clusters', columns, clusters),
  );
}
