// The filters above a list.
import { anyOf, apiUrl, get } from '../core/api.js';
import { h } from '../core/dom.js';
import { number, shortId, words } from '../core/format.js';
import { hrefWith } from '../core/route.js';
import { BLAME_NAMES, blameLabel, CATEGORY_NAMES, categoryLabel } from '../model/explanations.js';
import { KINDS, kindTitle } from '../model/kinds.js';
import { inOrder, toneOf } from '../model/statuses.js';
import { dropdown, searchBox } from './controls.js';
import { icon } from './icons.js';

const NOT_FILTERS = [
  'sort',
  'after',
  'skip',
  'limit',
  'fields',
  'format',
  'group_by',
  'metric',
  'runs',
];
const CLUSTER_CHOICES = 200;

/** @type {[string, string][]} */
const SPANS = [
  ['', 'Any time'],
  ['1h', 'Last hour'],
  ['1d', 'Last day'],
  ['7d', 'Last 7 days'],
  ['30d', 'Last 30 days'],
];

/** @param {Route['query']} query */
export function filtersOf(query) {
  return Object.fromEntries(Object.entries(query).filter(([name]) => !NOT_FILTERS.includes(name)));
}

/** @param {Route['query']} query */
export function chosenStatuses(query) {
  return [...new Set((query.status ?? '').toUpperCase().split(',').filter(Boolean))];
}

/** @returns {Promise<Row[]>} */
export async function clusterChoices() {
  return (await get(apiUrl('clusters', { limit: CLUSTER_CHOICES, fields: 'id,name' }))).items;
}

/** @type {(value: string, text: string) => [string, string]} */
const choice = (value, text) => [anyOf(value), text];

/** @param {Row[]} clusters */
export function clusterAndTime(clusters) {
  const names = [...new Set(clusters.map(({ id, name }) => name || id))].sort();
  return [
    dropdown('Cluster', 'cluster', [
      ['', 'All clusters'],
      ...names.map((name) => choice(name, name)),
    ]),
    dropdown('Time', 'since', SPANS),
  ];
}

/**
 * @param {string} kind
 * @param {Route['query']} query
 * @param {Row[]} clusters
 */
export function filterBar(kind, query, clusters) {
  const { hasFailures, uncounted, searched } = KINDS[kind];
  const withControl = [
    'q',
    'cluster',
    'since',
    'at',
    !uncounted && 'status',
    ...(hasFailures ? ['failure_category', 'failure_blame'] : []),
    kind === 'runs' && query.stalled === 'true' && 'stalled',
  ];
  return [
    searchBox(`Search ${searched ?? kindTitle(kind).toLowerCase()}`),
    clusterAndTime(clusters),
    hasFailures && diagnosisPickers('failure_'),
    removableFilters(filtersOf(query), withControl),
  ];
}

/**
 * The filters above the list of failures.
 * @param {Route['query']} query
 */
export function failureFilterBar(query) {
  const withControl = ['kind', 'category', 'blame'].filter((name) => query[name] !== '');
  return [diagnosisPickers(''), removableFilters(filtersOf(query), withControl)];
}

/** @param {string} prefix of their parameters */
function diagnosisPickers(prefix) {
  return [
    dropdown('Category', `${prefix}category`, [
      ['', 'Any failure'],
      ...CATEGORY_NAMES.map((name) => choice(name, categoryLabel(name))),
    ]),
    dropdown('Blame', `${prefix}blame`, [
      ['', 'Any blame'],
      ...BLAME_NAMES.map((name) => choice(name, blameLabel(name))),
    ]),
  ];
}

/**
 * @param {Route['query']} filters
 * @param {unknown[]} except the names of those to leave out
 */
function removableFilters(filters, except) {
  return Object.entries(filters)
    .filter(([name]) => !except.includes(name))
    .map(([name, value]) => removableFilter(name, value));
}

/**
 * A filter that came with a link, and has no control of its own.
 * @param {string} name
 * @param {string} value
 */
function removableFilter(name, value) {
  const relation = name.endsWith('.gte')
    ? '≥'
    : name.endsWith('.lte')
      ? '≤'
      : name.endsWith('!')
        ? '≠'
        : '=';
  const text = `${name.replace(/(\.[gl]te|!)$/, '')} ${relation} ${brief(value) || '(none)'}`;
  return h(
    'a.chip.chosen',
    {
      href: hrefWith({ [name]: null }),
      'aria-label': `Remove the filter ${text}`,
      'data-key': name,
    },
    h('span.clipped', text),
    icon('bad'),
  );
}

/**
 * Shortens an id, and a time to its second.
 * @param {string} value
 */
function brief(value) {
  return shortId(value).replace(/^(\d{4}-\d\d-\d\d)T([\d:]{8})(\.\d+)?Z$/, '$1 $2 UTC');
}

/**
 * A count for each status, which lists just those.
 * @param {Counts} counts
 * @param {Route['query']} query
 * @param {number} stalled how many of them are
 */
export function statusChips({ total, by_status }, query, stalled) {
  const isStalled = query.stalled === 'true';
  const chosen = isStalled ? [] : chosenStatuses(query);
  if (!total && !chosen.length && !isStalled) return null;
  /** @type {(tone: Tone, label: Child, count: number, isOn: boolean, changes: Query) => Child} */
  const chip = (tone, label, count, isOn, changes) =>
    h(
      `a.chip.${tone}.${isOn ? 'chosen' : ''}`,
      {
        href: hrefWith({ status: null, stalled: null, ...changes }),
        'aria-current': isOn && 'true',
        'data-key': Object.values(changes).join(),
      },
      label,
      ' ',
      h('span.muted', number(count)),
    );
  const zeros = Object.fromEntries(chosen.map((status) => [status, 0]));
  return h(
    'div.chips',
    { role: 'group', 'aria-label': 'Status' },
    chip('over', 'All', total, !chosen.length && !isStalled, {}),
    inOrder({ ...zeros, ...by_status }).map(([status, count]) =>
      chip(toneOf(status), [icon(toneOf(status)), words(status)], count, chosen.includes(status), {
        status: status.toLowerCase(),
      }),
    ),
    (stalled > 0 || isStalled) &&
      chip('stopped', [icon('stalled'), 'Stalled'], stalled, isStalled, { stalled: 'true' }),
  );
}
