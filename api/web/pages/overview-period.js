// The overview's figures and charts, all of which cover what started in one period.
import { apiUrl } from '../core/api.js';
import { h } from '../core/dom.js';
import { number, percent } from '../core/format.js';
import { listHref } from '../core/route.js';
import { getSeldom } from '../core/slow-replies.js';
import { hoursUnit } from '../model/hours.js';
import { datesOf, startedIn } from '../model/periods.js';
import { OPEN_RUN } from '../model/statuses.js';
import { curlButton, periodPicker } from '../parts/controls.js';
import { countLink } from '../parts/counts.js';
import { dayChart } from '../parts/day-chart.js';
import { card, emptyNote, figureRow } from '../parts/frames.js';

const FAILED_RUN = ['ERRORED', 'ABORTED'];

/** @param {Route} route */
export async function periodCards({ query: { days } }) {
  const dates = datesOf({ query: { days } });
  const period = startedIn(dates);
  const url = apiUrl('insights/usage', { ...period, group_by: 'day' });
  /** @type {[Usage, Summary]} */
  const [usage, jobs] = await Promise.all([
    getSeldom(url),
    getSeldom(apiUrl('summary/jobs', { ...period, group_by: 'status' })),
  ]);
  const note = 'by day started, UTC';
  return [
    h(
      'div.page-header.period',
      h('h2', `Started in the last ${dates.length} days`),
      periodPicker(dates.length),
    ),
    figures(usage, jobs, period),
    h(
      'div.columns',
      card({ title: 'Runs by outcome', note }, outcomeChart(dates, usage)),
      card(
        { title: hoursUnit(usage).label, note, actions: curlButton(url) },
        hoursChart(dates, usage),
      ),
    ),
  ];
}

/**
 * @param {Counts | undefined} counts
 * @param {string[]} statuses
 */
function countOf(counts, statuses) {
  return statuses.reduce((sum, status) => sum + (counts?.by_status[status] ?? 0), 0);
}

/**
 * @param {Usage} usage
 * @param {Counts} jobs
 * @param {Query} period
 */
function figures(usage, jobs, period) {
  const failed = countOf(usage, FAILED_RUN);
  const unit = hoursUnit(usage);
  return figureRow([
    { label: 'Runs', value: countLink('runs', period, usage.total) },
    {
      label: 'Errored or aborted',
      value: countLink('runs', { ...period, status: FAILED_RUN.join().toLowerCase() }, failed),
      note: usage.total > 0 && `${percent(failed / usage.total)} of runs`,
    },
    {
      label: 'Failed jobs',
      value: countLink('jobs', { ...period, status: 'failed' }, countOf(jobs, ['FAILED'])),
      note: ['of ', countLink('jobs', period, jobs.total, 'job')],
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
 * @param {string} [noun]
 */
function usageChart(dates, usage, series, noun) {
  if (!usage.total) return emptyNote('No run started in this period');
  const days = dates.map((date) => usage.groups.find(({ key }) => key === date));
  return dayChart(
    dates,
    series
      .filter(([, , value]) => value(usage) > 0)
      .map(([label, tone, value]) => ({
        label,
        tone,
        values: days.map((day) => (day ? value(day) : 0)),
      })),
    (date) => listHref('runs', startedIn([date])),
    noun,
  );
}

/**
 * @param {string[]} dates
 * @param {Usage} usage
 */
function outcomeChart(dates, usage) {
  return usageChart(
    dates,
    usage,
    [
      ['Finished', 'good', (day) => countOf(day, ['FINISHED'])],
      ['Aborted', 'stopped', (day) => countOf(day, ['ABORTED'])],
      ['Errored', 'bad.hatched', (day) => countOf(day, ['ERRORED'])],
      ['Open', 'active', (day) => countOf(day, OPEN_RUN)],
      ['Unknown', 'over', (day) => countOf(day, ['UNKNOWN'])],
    ],
    'run',
  );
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
