// What the runs of a period cost and wasted, by team, label, cluster or day.
import { anyOf, apiUrl, get } from '../core/api.js';
import { h } from '../core/dom.js';
import { money, number, percent } from '../core/format.js';
import { listHref } from '../core/route.js';
import { getSeldom } from '../core/slow-replies.js';
import { hoursUnit } from '../model/hours.js';
import { datesOf, recentMonths, startedIn } from '../model/periods.js';
import * as controls from '../parts/controls.js';
import { countLink } from '../parts/counts.js';
import { dayChart } from '../parts/day-chart.js';
import { card, emptyNote, figureRow, notice, pageHeader } from '../parts/frames.js';
import { table } from '../parts/table.js';
import { clusterLink } from '../parts/references.js';

const GROUPS_PER_PAGE = 50;
const RUNS_SAMPLED = 500; // for the keys of their labels

/** @type {[string, string][]} */
const GROUPINGS = [
  ['team', 'Team'],
  ['label', 'Label'],
  ['cluster', 'Cluster'],
  ['day', 'Day'],
];

/**
 * @typedef {object} Measure money, or hours where there is no price
 * @property {[all: string, wasted: string]} labels
 * @property {(totals: any) => number} all
 * @property {(totals: any) => number} wasted
 * @property {(amount: number) => string} format
 */

/**
 * @param {Route} route
 * @returns {Promise<View>}
 */
export async function usageView(route) {
  const { query } = route;
  const dates = datesOf(route);
  const period = startedIn(dates);
  const [by] = GROUPINGS.find(([name]) => name === query.by) ?? GROUPINGS[0];
  const keys = by === 'label' ? await labelKeys(period) : [];
  const field = by === 'label' ? `label.${query.label || keys[0] || 'team'}` : by;
  /** @type {(group_by: string, format?: string) => string} */
  const urlOf = (group_by, format) => apiUrl('insights/usage', { ...period, group_by, format });
  /** @type {Usage[]} */
  const [usage, daily] = await Promise.all([getSeldom(urlOf(field)), getSeldom(urlOf('day'))]);

  const measure = measureOf(usage);
  const groups = [...usage.groups];
  if (by !== 'day') groups.sort((a, b) => measure.all(b) - measure.all(a));
  const { rows, pager } = controls.pageOf(groups, GROUPS_PER_PAGE, 'page');
  const file = `usage-by-${field}-${dates[0]}-to-${dates.at(-1)}.csv`;
  const body = [
    pageHeader({
      title: 'Usage',
      below: `The runs that started from ${dates[0]} to ${dates.at(-1)}, UTC.`,
      actions: [
        controls.periodPicker(query.month ? 0 : dates.length),
        controls.dropdown('Month', 'month', [['', 'Or a month'], ...recentMonths()]),
      ],
    }),
    figures(usage, measure, period),
    usage.cost === null &&
      notice('These are hours. For costs, start the server with a price, as in --price GPU=2.50.'),
    usage.total > 0 && card({ title: `${measure.labels[0]} by day` }, chart(dates, daily, measure)),
    h(
      'section.card',
      { 'aria-label': 'Groups' },
      h(
        'div.toolbar',
        controls.segments('Grouping', 'by', GROUPINGS, by, { label: null }),
        keys.length > 0 &&
          controls.dropdown(
            'Label',
            'label',
            keys.map((key, index) => [index ? key : '', key]),
          ),
        h(
          'div.actions',
          controls.downloadButton('CSV', urlOf(field, 'csv'), file, 'Download as CSV'),
          controls.curlButton(urlOf(field)),
        ),
      ),
      rows.length
        ? table(
            'Usage',
            columns(field, measure, usage, period),
            rows.map((group) => ({ ...group, id: group.key })),
          )
        : emptyNote('No run started in this period'),
      pager,
    ),
  ];
  return { title: 'Usage', body, kinds: ['runs'] };
}

/** @param {Query} period */
async function labelKeys(period) {
  /** @type {Listing} */
  const { items } = await get(apiUrl('runs', { ...period, fields: 'labels', limit: RUNS_SAMPLED }));
  return [...new Set(items.flatMap(({ labels }) => Object.keys(labels ?? {})))].sort();
}

/**
 * @param {Usage} usage
 * @returns {Measure}
 */
function measureOf(usage) {
  const unit = hoursUnit(usage);
  const isPriced = usage.cost !== null;
  return {
    labels: isPriced ? ['Cost', 'Wasted'] : [unit.label, 'In failed attempts'],
    all: (totals) => totals[isPriced ? 'cost' : unit.all],
    wasted: (totals) => totals[isPriced ? 'wasted_cost' : unit.failed],
    format: isPriced ? money : number,
  };
}

/**
 * @param {Usage} usage
 * @param {Measure} measure
 * @param {Query} period
 */
function figures(usage, { labels, all, wasted, format }, period) {
  const prices = Object.entries(usage.prices).map(([name, price]) => `${name} ${price}`);
  const unit = hoursUnit(usage);
  return figureRow([
    {
      label: labels[0],
      value: format(all(usage)),
      note: prices.length > 0 && `per hour: ${prices.join(', ')}`,
    },
    {
      label: labels[1],
      value: format(wasted(usage)),
      note: all(usage) > 0 && `${percent(wasted(usage) / all(usage))} of it, lost to failures`,
    },
    usage.cost !== null && { label: unit.label, value: number(usage[unit.all]) },
    {
      label: 'Runs',
      value: countLink('runs', period, usage.total),
    },
  ]);
}

/**
 * @param {string[]} dates
 * @param {Usage} daily
 * @param {Measure} measure
 */
function chart(dates, daily, { labels, all, wasted }) {
  const days = dates.map((date) => daily.groups.find(({ key }) => key === date));
  const kept = days.map((day) => (day ? all(day) - wasted(day) : 0));
  return dayChart(
    dates,
    [
      { label: 'Put to use', tone: 'active', values: kept },
      { label: labels[1], tone: 'bad.hatched', values: days.map((day) => (day ? wasted(day) : 0)) },
    ],
    (date) => listHref('runs', startedIn([date])),
  );
}

/**
 * @param {string} field
 * @param {Measure} measure
 * @param {Usage} usage
 * @param {Query} period
 * @returns {Column[]}
 */
function columns(field, { labels, all, wasted, format }, usage, period) {
  /** @param {Row} group */
  const runsOf = ({ key }) =>
    listHref('runs', field === 'day' ? startedIn([key]) : { ...period, [field]: anyOf(key ?? '') });
  /** @type {(label: string, cell: Column['cell'], style?: string) => Column} */
  const column = (label, cell, style = 'number') => ({ label, fields: [], style, cell });
  const name = GROUPINGS.find(([each]) => each === field)?.[1] ?? field.slice('label.'.length);
  /** @param {Row} group */
  const share = (group) => `${(100 * all(group)) / (all(usage) || 1)}%`;
  return [
    column(
      name,
      ({ key }) => (field === 'cluster' ? clusterLink(key) : (key ?? h('span.muted', 'None'))),
      'title',
    ),
    column('Share', (row) => h('span.meter', h('span', { style: { width: share(row) } })), 'fill'),
    column('Runs', (row) => h('a', { href: runsOf(row) }, number(row.total))),
    column(labels[0], (row) => format(all(row))),
    column(labels[1], (row) => format(wasted(row))),
    column(
      'Part wasted',
      (row) => percent(all(row) ? wasted(row) / all(row) : null),
      'number.minor',
    ),
    column('Goodput', (row) => percent(row.goodput), 'number.minor'),
  ];
}
