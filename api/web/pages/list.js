// The list of any kind. The route's parameters are the API's, so the server filters, sorts and pages.
import { anyOf, apiUrl, get } from '../core/api.js';
import { h } from '../core/dom.js';
import { number, words } from '../core/format.js';
import { loadNamesFor } from '../core/names.js';
import { hrefWith, listHref } from '../core/route.js';
import { MOST_METRICS, splitList } from '../model/choices.js';
import { inOrderOfInterest, metricsOf } from '../model/curves.js';
import { KINDS, kindTitle } from '../model/kinds.js';
import { momentOf, WITH_PAST } from '../model/past.js';
import { MOST_BARS, statusLegend, summaryBars } from '../parts/bars.js';
import * as column from '../parts/columns.js';
import { buttonLink, curlButton, metricPicker } from '../parts/controls.js';
import {
  chosenStatuses,
  clusterChoices,
  filterBar,
  filtersOf,
  statusChips,
} from '../parts/filters.js';
import { card, emptyNote, pageHeader } from '../parts/frames.js';
import { pastCard, pastColumns, timePicker } from '../parts/past.js';
import { fieldsOf, table } from '../parts/table.js';
import { compareBar, tickColumn } from '../parts/ticking.js';

const PAGE_SIZE = 50;

/** @type {Record<string, string | undefined>} */
const BAR_NOUNS = { func_or_class_name: 'function', node_id: 'node', node_ip: 'node' };

/** @type {Map<string, string | undefined>} the token that led to each one; the API only pages forward */
const previousTokens = new Map();

/**
 * @param {Route} route
 * @returns {Promise<View>}
 */
export async function listView(route) {
  const { section, query } = route;
  const kind = KINDS[section];
  const title = kindTitle(section);
  const filters = filtersOf(query);
  const { sort, after, limit = PAGE_SIZE } = query;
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
    ...rest.filter(({ style }) => !metrics.length || style !== 'number.minor'), // to make room
  ];
  const fields = [fieldsOf([name, status, ...rest]), kind.metrics].filter(Boolean).join();
  const url = apiUrl(section, { ...filters, sort, limit, after, fields });
  /** @param {Query} changes */
  const summarize = (changes) =>
    get(apiUrl(`summary/${section}`, { ...filters, status: null, ...changes }));

  /** @type {[Listing, Row[], Summary | false, Summary | undefined, Summary | false, Child]} */
  const [page, clusters, counts, bars, stalled, past] = await Promise.all([
    get(url),
    clusterChoices(),
    !kind.uncounted && summarize({ group_by: 'status' }),
    barField && summarize({ group_by: barField, [barField]: null }),
    isRuns && !moment && summarize({ group_by: 'status', stalled: 'true' }),
    moment && pastCard(section, query),
  ]);
  const barRows = bars?.groups.slice(0, MOST_BARS).map(({ key }) => ({ [bars.group_by]: key }));
  await loadNamesFor([...page.items, ...(barRows ?? [])]);

  const isFiltered = Object.keys(filters).length > 0;
  const body = [
    pageHeader({
      title,
      below: kind.about,
      actions: WITH_PAST.includes(section) && timePicker(moment),
    }),
    past,
    bars && bars.total > 0 && barsCard(bars, query),
    h(
      'section.card',
      { 'aria-label': 'List', 'data-key': 'list' },
      h(
        'div.toolbar',
        filterBar(section, query, clusters),
        kind.metrics && columnPicker(page.items, kind.metrics, metrics, sort),
        h('div.actions', curlButton(url)),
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
      (page.items.length > 0 || after) && pager(page, query, counts),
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
function barsCard(summary, query) {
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
    summaryBars(
      summary,
      (key, status) => hrefWith({ [field]: anyOf(key ?? ''), status: status?.toLowerCase() }),
      (key, status) =>
        (!hasKey || query[field] === anyOf(key ?? '')) &&
        (!statuses.length || statuses.includes(status)),
    ),
  );
}

/**
 * @param {Listing} page
 * @param {Route['query']} query
 * @param {Counts | false} counts
 */
function pager({ items, next }, query, counts) {
  const { after } = query;
  if (next) previousTokens.set(next, after);
  const statuses = chosenStatuses(query);
  const total =
    counts &&
    (statuses.length
      ? statuses.reduce((sum, each) => sum + (counts.by_status[each] ?? 0), 0)
      : counts.total);
  return h(
    'div.card-foot',
    h('span.muted', `Showing ${number(items.length)}`, total !== false && ` of ${number(total)}`),
    (after || next) &&
      h(
        'div.actions',
        {
          onclick: (event) =>
            event.target instanceof HTMLAnchorElement && event.target.href && scrollTo(0, 0),
        },
        buttonLink('First', after && hrefWith({})),
        buttonLink(
          'Previous',
          previousTokens.has(after) && hrefWith({ after: previousTokens.get(after) }),
        ),
        buttonLink('Next', next && hrefWith({ after: next })),
      ),
  );
}
