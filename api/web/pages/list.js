// The list of any kind. The route's parameters are the API's, so the server filters, sorts and pages.
import { anyOf, apiUrl, get } from '../core/api.js';
import { h } from '../core/dom.js';
import { words } from '../core/format.js';
import { hrefWith, listHref } from '../core/route.js';
import { MOST_METRICS, splitList } from '../model/choices.js';
import { inOrderOfInterest, metricsOf } from '../model/curves.js';
import { KINDS, kindTitle, textFilter } from '../model/kinds.js';
import { momentOf, WITH_PAST } from '../model/past.js';
import { statusLegend, summaryBars } from '../parts/bars.js';
import * as column from '../parts/columns.js';
import { curlButton, metricPicker } from '../parts/controls.js';
import {
  chosenStatuses,
  clusterChoices,
  filterBar,
  filtersOf,
  statusChips,
} from '../parts/filters.js';
import { card, emptyNote, pageHeader } from '../parts/frames.js';
import { loadPage, pager } from '../parts/pager.js';
import { pastCard, pastColumns, timePicker } from '../parts/past.js';
import { fieldsOf, table } from '../parts/table.js';
import { compareBar, tickColumn } from '../parts/ticking.js';

/** @type {Record<string, string | undefined>} */
const BAR_NOUNS = { func_or_class_name: 'function', node_id: 'node', node_ip: 'node' };

/**
 * @param {Route} route
 * @returns {Promise<View>}
 */
export async function listView(route) {
  const { section, query } = route;
  const kind = KINDS[section];
  const title = kindTitle(section);
  const { q, ...others } = filtersOf(query);
  const filters = { ...others, ...textFilter(section, q) };
  const { sort = kind.sort } = query;
  const isRuns = section === 'runs';
  const metrics = kind.metrics ? chosenMetrics(query) : [];
  const moment = momentOf(route);
  const barField = (moment && kind.pastBars) || kind.bars;
  const [name, status, ...rest] = moment ? pastColumns(section, moment) : kind.columns;
  const columns = [
    ...(isRuns ? [tickColumn(query)] : []),
    name,
    status,
    ...metrics.map((metric) => column.metric(metric, kind.metrics ?? '')),
    ...rest.filter(({ style }) => !metrics.length || style !== column.COUNT_STYLE), // to make room
  ];
  const fields = [fieldsOf([name, status, ...rest]), kind.metrics].filter(Boolean).join();
  /** @param {Query} changes */
  const summarize = (changes) =>
    get(apiUrl(`summary/${section}`, { ...filters, status: null, ...changes }));

  /** @typedef {Summary | false} Maybe */
  /** @type {[import('../parts/pager.js').Page, Row[], Maybe, Maybe, Maybe, Maybe, Child]} */
  const [page, clusters, listed, counts, bars, stalled, past] = await Promise.all([
    loadPage(section, { ...filters, sort, fields }, query),
    clusterChoices(),
    !kind.uncounted && summarize({ group_by: 'status', status: query.status }),
    !kind.uncounted && summarize({ group_by: 'status', stalled: null }),
    barField && summarize({ group_by: barField, [barField]: null }),
    isRuns && !moment && summarize({ group_by: 'status', stalled: 'true' }),
    moment && pastCard(section, query),
  ]);

  const isFiltered = Object.keys(filtersOf(query)).length > 0;
  const body = [
    pageHeader({
      title,
      below: kind.about,
      actions: WITH_PAST.includes(section) && timePicker(moment),
    }),
    past,
    bars && bars.total > 0 && (await barsCard(bars, query)),
    h(
      'section.card',
      { 'aria-label': 'List', 'data-key': 'list' },
      h(
        'div.toolbar',
        filterBar(section, query, clusters),
        kind.metrics && columnPicker(page.items, kind.metrics, metrics, sort),
        h('div.actions', curlButton(page.url)),
      ),
      counts && statusChips(counts, query, stalled ? stalled.total : 0),
      page.items.length
        ? table(title, columns, page.items, { sort: sort ?? '-start_time' })
        : isFiltered
          ? emptyNote(
              `No ${title.toLowerCase()} ${moment ? 'matched then' : 'match'}`,
              h('a', { href: listHref(section) }, 'Clear the filters'),
            )
          : emptyNote(`No ${title.toLowerCase()} yet`, 'They appear here as clusters report them.'),
      pager(page, listed ? listed.total : undefined),
    ),
    isRuns && compareBar(query),
  ];
  return { title, body, kinds: kind.uncounted ? [] : [section] };
}

/**
 * The metrics that are asked for as columns, and the one that the list is sorted by.
 * @param {Route['query']} query
 */
function chosenMetrics({ metric = '', sort = '' }) {
  const sorted = /^-?metric\.(.+)$/s.exec(sort)?.slice(1) ?? [];
  return [...new Set([...splitList(metric), ...sorted])].slice(0, MOST_METRICS);
}

/**
 * Offers the metrics of the rows on this page.
 * @param {Row[]} rows
 * @param {string} field
 * @param {string[]} chosen
 * @param {string | undefined} sort
 */
function columnPicker(rows, field, chosen, sort) {
  const names = inOrderOfInterest(rows.flatMap((row) => [...metricsOf(row, field).keys()]));
  return metricPicker(names, chosen, (name) =>
    sort?.replace(/^-/, '') === `metric.${name}` ? { sort: null } : {},
  );
}

/**
 * @param {Summary} summary
 * @param {Route['query']} query
 */
async function barsCard(summary, query) {
  const field = summary.group_by;
  const statuses = chosenStatuses(query);
  const hasKey = summary.groups.some(({ key }) => anyOf(key ?? '') === query[field]);
  const noun = BAR_NOUNS[field] ?? words(field).toLowerCase();
  return card(
    {
      title: `By ${noun}`,
      note: 'Select a bar to filter the list',
      actions: statusLegend(summary),
    },
    await summaryBars(
      summary,
      (key, status) => hrefWith({ [field]: anyOf(key ?? ''), status: status?.toLowerCase() }),
      (key, status) =>
        (!hasKey || query[field] === anyOf(key ?? '')) &&
        (!statuses.length || statuses.includes(status)),
    ),
  );
}
