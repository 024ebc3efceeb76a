// Where the one search box leads: to the record that an id or a run's name means, or else to all
// that hold the text.
import { anyOf, apiUrl, get } from '../core/api.js';
import { h } from '../core/dom.js';
import { listHref, recordHref } from '../core/route.js';
import { KINDS, kindTitle, textFilter } from '../model/kinds.js';
import * as column from '../parts/columns.js';
import { countLink } from '../parts/counts.js';
import { card, emptyNote, notice, pageHeader } from '../parts/frames.js';
import { fieldsOf, table } from '../parts/table.js';
import { linesCard } from './find-lines.js';

const ROWS = 5;

/** In the order of what is likely to be meant. */
const SEARCHED = [
  ...['runs', 'attempts', 'jobs', 'clusters', 'trials', 'datasets', 'operators', 'nodes'],
  ...['actors', 'tasks', 'workers', 'placement_groups', 'processes'],
];
const HAVE_HEX_IDS = ['nodes', 'actors', 'placement_groups', 'processes', 'logs', 'checkpoints'];

/** @typedef {{kind: string, filters: Query, items: Row[], total?: number, error?: string}} Found */

/**
 * @param {Route} route
 * @returns {Promise<View>}
 */
export async function findView({ query }) {
  const text = (query.q ?? '').trim();
  const title = text ? `Find “${text}”` : 'Find';
  if (!text) return { title, kinds: [], body: [pageHeader({ title }), nothingFound()] };

  const exact = (await Promise.all(exactly(text).map(load))).filter(({ items }) => items.length);
  if (exact[0]?.total === 1) {
    location.replace(recordHref(exact[0].kind, exact[0].items[0]));
    return { title, kinds: [], body: null };
  }
  const others = SEARCHED.filter((kind) => !exact.some((found) => found.kind === kind));
  const [lines, ...loose] = await Promise.all([
    linesCard(text),
    ...others.map((kind) => load([kind, textFilter(kind, text)])),
  ]);
  const cards = [...[...exact, ...loose].map(foundCard), lines].filter(Boolean);
  return { title, kinds: [], body: [pageHeader({ title }), cards.length ? cards : nothingFound()] };
}

function nothingFound() {
  const advice = 'Try an id or its start, a name, an address, or some words of an error.';
  return h('section.card', emptyNote('Nothing was found', advice));
}

/**
 * The lists in which the whole text would be an id or a run's name.
 * @param {string} text
 * @returns {[kind: string, filters: Query][]}
 */
function exactly(text) {
  const isHex = /^([0-9a-f]{2})+$/i.test(text);
  const id = anyOf(text);
  /** @type {(kind: string) => [string, Query]} */
  const byId = (kind) => [kind, kind === 'jobs' ? { job_id: id } : { id }];
  const kinds = [...new Set([...SEARCHED, ...HAVE_HEX_IDS])];
  const lists = kinds.filter((kind) => isHex || !HAVE_HEX_IDS.includes(kind)).map(byId);
  if (isHex) lists.push(['tasks', { task_id: id }]);
  return [...lists, ['runs', { name: id }]];
}

/**
 * One kind may have too many records to search in time, which must not hide the others.
 * @param {[kind: string, filters: Query]} list
 * @returns {Promise<Found>}
 */
async function load([kind, filters]) {
  const fields = fieldsOf(KINDS[kind].columns);
  try {
    /** @type {Listing} */
    const { items, next } = await get(apiUrl(kind, { ...filters, fields, limit: ROWS }));
    const counts =
      next && (await get(apiUrl(`summary/${kind}`, { ...filters, group_by: 'status' })));
    return { kind, filters, items, total: counts ? counts.total : items.length };
  } catch (error) {
    return { kind, filters, items: [], error: /** @type {Error} */ (error).message };
  }
}

/** @param {Found} found */
function foundCard({ kind, filters, items, total = 0, error }) {
  const title = kindTitle(kind);
  if (error)
    return notice(h('a', { href: listHref(kind, filters) }, title), ` were not searched: ${error}`);
  if (!items.length) return null;
  const columns = KINDS[kind].columns.filter(({ style }) => style !== column.COUNT_STYLE);
  const all = countLink(kind, filters, total);
  return card({ title, note: [all, ' found'] }, table(title, columns, items));
}
