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

const NOT_FILTERS = ['sort', 'after', 'limit', 'fields', 'format', 'group_by', 'metric', 'runs'];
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
  const filters = Object.fromEntries(
    Object.entries(query).filter(([name]) => !NOT_FILTERS.includes(name)),
  );
  // A summary calls a missing status unknown, and a filter takes it as an empty value.
  if (filters.status) filters.status = filters.status.replace(/\bunknown\b/i, '');
  return filters;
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
    hasFailures && [
      dropdown('Category', 'failure_category', [
        ['', 'Any failure'],
        ...CATEGORY_NAMES.map((name) => choice(name, categoryLabel(name))),
      ]),
      dropdown('Blame', 'failure_blame', [
        ['', 'Any blame'],
        ...BLAME_NAMES.map((name) => choice(name, blameLabel(name))),
      ]),
    ],
    Object.entries(filtersOf(query))
      .filter(([name]) => !withControl.includes(name))
      .map(([name, value]) => removableFilter(name, value)),
  ];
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
  const text = `${name.replace(/(\.[gl]te|!)$/, '')} ${relation} ${shortId(value) || '(none)'}`;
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
 * A count for each status, which turns its filter on and off.
 * @param {Counts} counts
 * @param {Route['query']} query
 * @param {number} stalled how many of them are
 */
export function statusChips({ total, by_status }, query, stalled) {
  const chosen = chosenStatuses(query);
  if (!total && !chosen.length && !query.stalled) return null;
  /**
   * @param {string} key
   * @param {Child} label
   * @param {number} count
   * @param {boolean} isOn
   * @param {string[]} statuses what it leads to
   */
  const chip = (key, label, count, isOn, statuses) =>
    h(
      `a.chip.${toneOf(key)}.${isOn ? 'chosen' : ''}`,
      {
        href: hrefWith({ status: statuses.join().toLowerCase() || null }),
        'aria-current': isOn && 'true',
        'data-key': key,
      },
      label,
      ' ',
      h('span.muted', number(count)),
    );
  const zeros = Object.fromEntries(chosen.map((status) => [status, 0]));
  return h(
    'div.chips',
    { role: 'group', 'aria-label': 'Status' },
    chip('', 'All', total, !chosen.length, []),
    inOrder({ ...zeros, ...by_status }).map(([status, count]) => {
      const isOn = chosen.includes(status);
      const toggled = isOn ? chosen.filter((each) => each !== status) : [...chosen, status];
      return chip(status, [icon(toneOf(status)), words(status)], count, isOn, toggled);
    }),
    stalledChip(stalled, query.stalled === 'true'),
  );
}

/**
 * @param {number} count
 * @param {boolean} isOn
 */
function stalledChip(count, isOn) {
  if (!count && !isOn) return null;
  const href = hrefWith(isOn ? { stalled: null } : { stalled: 'true', status: null });
  return h(
    `a.chip.stopped.${isOn ? 'chosen' : ''}`,
    { href, 'aria-current': isOn && 'true', 'data-key': 'stalled' },
    icon('stalled'),
    'Stalled ',
    h('span.muted', number(count)),
  );
}
