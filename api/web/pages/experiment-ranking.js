// The trials of an experiment in order of a metric, as many to a page as there are colors.
import { anyOf, apiUrl, get } from '../core/api.js';
import { h, target } from '../core/dom.js';
import { number, settingText } from '../core/format.js';
import { hrefWith, listHref } from '../core/route.js';
import { keyColumn } from '../curves/overlay.js';
import { MOST_COMPARED } from '../model/choices.js';
import { bestFirst } from '../model/experiments.js';
import * as column from '../parts/columns.js';
import { curlButton, pageOf, segments } from '../parts/controls.js';
import { card } from '../parts/frames.js';
import { fieldsOf, table } from '../parts/table.js';

const TRIALS_PER_REQUEST = 1000;
const MOST_RANKED = 10_000;
const LAST_COLUMNS = [column.category, { ...column.duration, style: 'number.minor' }];

/**
 * @typedef {object} Ranking
 * @property {string} sort
 * @property {string} [metric] none if the trials have no results
 * @property {string[]} settings
 * @property {Row[]} trials in order, with only their status, the metric and the settings
 * @property {Row[]} shown those of this page, each with a `place`, a `label` and a `color`
 * @property {Child} pager
 * @property {string | null} listHref of them all, if there are too many for `trials`
 * @property {string} url
 */

/**
 * @param {Query} filters
 * @param {string} sort
 * @param {string[]} settings
 * @returns {Promise<Ranking>}
 */
export async function loadRanking(filters, sort, settings) {
  const metric = /^-?metric\.(.+)$/s.exec(sort)?.[1];
  const members = [
    ...(metric ? [`metric.${metric}`] : []),
    ...settings.map((key) => `config.${key}`),
  ];
  const query = {
    ...filters,
    sort,
    fields: anyOf('id', 'cluster', 'status', ...members),
    limit: TRIALS_PER_REQUEST,
  };
  /** @type {Map<string, Row>} by id, since a trial that reports between two requests can come twice */
  const found = new Map();
  /** @type {string | null} */
  let after = null;
  do {
    /** @type {Listing} */
    const { items, next } = await get(apiUrl('trials', { ...query, after }));
    for (const trial of items) found.set(trial.id, trial);
    after = next;
  } while (after && found.size < MOST_RANKED);

  const trials = [...found.values()];
  const { rows, pager } = pageOf(trials, MOST_COMPARED, 'ranks');
  const details = await loadDetails(filters, rows);
  const shown = rows.map((trial, color) => ({
    ...trial,
    ...details.find(({ id }) => id === trial.id),
    place: trials.indexOf(trial) + 1,
    label: trial.id,
    color,
  }));
  const all = after && listHref('trials', { ...filters, sort });
  return {
    sort,
    metric,
    settings,
    trials,
    shown,
    pager,
    listHref: all,
    url: apiUrl('trials', query),
  };
}

/**
 * @param {Query} filters
 * @param {Row[]} trials
 * @returns {Promise<Row[]>}
 */
async function loadDetails(filters, trials) {
  const fields = `${fieldsOf([column.status, column.started, ...LAST_COLUMNS])},last_result`;
  const id = anyOf(...trials.map(({ id }) => id));
  return (await get(apiUrl('trials', { ...filters, id, fields }))).items;
}

/**
 * @param {Ranking} ranking
 * @param {string[]} metrics that it could be by
 */
export function rankingCard(
  { sort, metric, settings, trials, shown, pager, listHref, url },
  metrics,
) {
  /** @type {Column[]} */
  const columns = [
    { label: '#', fields: [], style: 'number.place', cell: ({ place }) => number(place) },
    keyColumn('trials'),
    ...(metric ? [column.metric(metric, 'last_result')] : []),
    column.status,
    ...settings.map(settingColumn),
    ...LAST_COLUMNS,
  ];
  return card(
    {
      title: 'Ranking',
      note: metric && 'by the last value',
      actions: [metric && orderControls(sort, metric, metrics), curlButton(url)],
    },
    table('Ranking', columns, shown),
    pager,
    listHref &&
      h(
        'p.card-foot.muted',
        `This page has the first ${number(trials.length)} trials.`,
        h('a', { href: listHref }, 'See all'),
      ),
  );
}

/**
 * @param {string} key
 * @returns {Column}
 */
function settingColumn(key) {
  return {
    label: key,
    fields: [],
    style: 'minor',
    cell: ({ [`config.${key}`]: value }) =>
      h('span', { title: JSON.stringify(value) }, settingText(value)),
  };
}

/**
 * @param {string} sort
 * @param {string} metric
 * @param {string[]} metrics
 */
function orderControls(sort, metric, metrics) {
  /** @param {Event} event */
  const onchange = (event) =>
    location.assign(hrefWith({ sort: bestFirst(target(event).value), ranks: null }));
  /** @type {[string, string][]} */
  const directions = [
    [`metric.${metric}`, 'Lowest'],
    [`-metric.${metric}`, 'Highest'],
  ];
  return [
    h(
      'select',
      { 'aria-label': 'Rank by', onchange },
      [...new Set([...metrics, metric])].map((name) =>
        h('option', { value: name, selected: name === metric }, name),
      ),
    ),
    segments('First', 'sort', directions, sort, { ranks: null }),
  ];
}
