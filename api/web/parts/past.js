// Choosing a past moment, and moving among the lists of what was open then.
import { anyOf, apiUrl, get } from '../core/api.js';
import { h, target } from '../core/dom.js';
import { number } from '../core/format.js';
import { currentRoute, hrefWith, listHref } from '../core/route.js';
import { KINDS, kindTitle } from '../model/kinds.js';
import { localTime, WITH_PAST } from '../model/past.js';
import * as column from './columns.js';
import { buttonLink } from './controls.js';
import { exactMoment } from './values.js';

/** @param {string | undefined} moment */
export function timePicker(moment) {
  /** @param {Event} event */
  function onchange(event) {
    const { value, validity } = target(event);
    if (!validity.valid) return; // such as a year that is half typed
    const href = hrefWith({ at: value ? new Date(value).toISOString().replace('.000', '') : null });
    // Each digit is a change, but all of them are one step in the history.
    if (currentRoute().query.at) location.replace(href);
    else location.assign(href);
  }
  return [
    h(
      'label.time-picker',
      'As it was at',
      h('input', {
        type: 'datetime-local',
        step: 1,
        min: '1970-01-02T00:00',
        max: '2199-01-01T00:00',
        value: localTime(moment ?? ''),
        onchange,
      }),
    ),
    buttonLink('Now', moment && hrefWith({ at: null })),
  ];
}

/**
 * How many of each kind were open, as links that keep the moment and the cluster.
 * @param {string} current the kind on show
 * @param {Route['query']} query
 */
export async function pastCard(current, { at, cluster }) {
  const links = WITH_PAST.map(async (kind) => {
    /** @type {Summary} */
    const { total } = await get(apiUrl(`summary/${kind}`, { at, cluster, group_by: 'status' }));
    return h(
      `a.chip.${kind === current ? 'chosen' : ''}`,
      { href: listHref(kind, { at, cluster }), 'aria-current': kind === current && 'true' },
      `${kindTitle(kind)} `,
      h('span.muted', number(total)),
    );
  });
  return h(
    'section.card.past',
    { 'aria-label': 'Past moment', 'data-key': 'past' },
    h(
      'p',
      h('strong', localTime(at) ? ['Open at ', exactMoment(at)] : `Open ${at} ago`),
      h('span.muted', 'Each status is the one it had then. The other columns are as they are now.'),
    ),
    h('div.actions', await Promise.all(links)),
  );
}

/**
 * A kind's columns, with where each record was in place of its widest, which mostly says how it ended.
 * @param {string} kind
 * @param {string} at
 */
export function pastColumns(kind, at) {
  const place = {
    workers: column.text('Node IP', 'node_ip', ''),
    actors: { ...column.node, style: '' },
    nodes: heldColumn(at),
  }[kind];
  return KINDS[kind].columns.map((each) => {
    if (each === column.runStatus) return column.status; // a stall is one of today
    return place && each.style === 'fill' ? place : each;
  });
}

/**
 * From a node to what it held.
 * @param {string} at
 * @returns {Column}
 */
function heldColumn(at) {
  return {
    label: 'Held then',
    fields: [],
    cell: ({ id, cluster }) =>
      ['workers', 'actors'].map((kind, index) =>
        h(
          index ? 'a.aside' : 'a',
          { href: listHref(kind, { at, cluster: anyOf(cluster), node_id: id }) },
          kindTitle(kind),
        ),
      ),
  };
}
