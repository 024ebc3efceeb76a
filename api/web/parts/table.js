// A table of records.
import { h } from '../core/dom.js';
import { hrefWith } from '../core/route.js';
import { isBetterLow } from '../model/curves.js';
import { clusterLink } from './references.js';

/**
 * The `fields` parameter that fills these columns.
 * @param {Column[]} columns
 */
export function fieldsOf(columns) {
  return [...new Set(['id', 'cluster', ...columns.flatMap(({ fields }) => fields)])].join();
}

/**
 * @param {string} label
 * @param {Column[]} columns
 * @param {any[]} rows
 * @param {{sort?: string, isMarked?: (row: Row) => boolean}} options with `sort`, headings sort
 */
export function table(label, columns, rows, { sort, isMarked } = {}) {
  // A phone has no room for the column of clusters, so each goes under its row's title.
  const hasClusters = columns.some(({ fields }) => fields[0] === 'cluster');
  /** @type {(row: Row, style: string) => Child} */
  const whereabouts = (row, style) =>
    hasClusters &&
    row.cluster &&
    style.startsWith('title') &&
    h('div.whereabouts.muted', clusterLink(row.cluster, false));
  const body = rows.map((row) =>
    h(
      isMarked?.(row) ? 'tr.row.marked' : 'tr.row',
      { 'data-key': `${row.cluster} ${row.id}` },
      columns.map(({ cell, style = '' }) => h(`td.${style}`, [cell(row)], whereabouts(row, style))),
    ),
  );
  return h(
    'div.scroller',
    { tabindex: 0, role: 'group', 'aria-label': `${label} table` },
    h(
      'table',
      h(
        'thead',
        h(
          'tr',
          columns.map((column) => heading(column, sort)),
        ),
      ),
      h('tbody', body),
    ),
  );
}

/**
 * @param {Column} column
 * @param {string} [sort]
 */
function heading({ label, fields, style = '', sortsBy: field = fields[0] }, sort) {
  if (!sort || !field) return h(`th.${style}`, { scope: 'col' }, label);
  const order = sort === field ? 'ascending' : sort === `-${field}` ? 'descending' : null;
  const isLoss = field.startsWith('metric.') && isBetterLow(field);
  const largestFirst = !isLoss && (style.includes('number') || field.endsWith('_time'));
  const descend = order ? order === 'ascending' : largestFirst;
  return h(
    `th.${style}`,
    { scope: 'col', 'aria-sort': order },
    h('a', { href: hrefWith({ sort: descend ? `-${field}` : field }) }, label),
  );
}
