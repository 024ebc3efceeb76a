// An attempt's workers: a map of them by host, and the first few with the failing one on top.
import { anyOf, apiUrl, get } from '../core/api.js';
import { h } from '../core/dom.js';
import { hrefWith, recordHref } from '../core/route.js';
import { textFilter } from '../model/kinds.js';
import * as column from '../parts/columns.js';
import { curlButton, searchBox } from '../parts/controls.js';
import { countLink } from '../parts/counts.js';
import { card, emptyNote } from '../parts/frames.js';
import { hostMap } from '../parts/host-map.js';
import { icon } from '../parts/icons.js';
import { recordLink } from '../parts/references.js';
import { table } from '../parts/table.js';
import { nothing } from '../parts/values.js';

const ROWS = 8;

/**
 * @param {Attempt} attempt
 * @param {string} name
 * @param {Route['query']} query
 */
export async function workersCard({ id, cluster, worker_count: count, failure }, name, query) {
  const head = { title: 'Workers', note: name };
  if (!count) return card(head, emptyNote('No worker was reported for this attempt'));

  const all = { cluster: anyOf(cluster), attempt_id: anyOf(id) };
  const chosen = { ...all, ...filtersFor(query) };
  const rank = failure?.rank;
  const url = apiUrl('workers', { ...chosen, sort: 'world_rank', limit: ROWS });
  /** @param {Query} filters */
  const culpritAmong = async (filters) =>
    rank == null
      ? []
      : (await get(apiUrl('workers', { ...filters, id: anyOf(`${id}.${rank}`) }))).items;
  /** @type {[Listing, Summary, Summary, Row[], Row[]]} */
  const [{ items }, { total }, byHost, [culprit], onTop] = await Promise.all([
    get(url),
    get(apiUrl('summary/workers', { ...chosen, group_by: 'node_ip' })),
    get(apiUrl('summary/workers', { ...all, group_by: 'node_ip' })),
    culpritAmong(all),
    culpritAmong(chosen),
  ]);
  /** @param {Row} worker */
  const isCulprit = (worker) => worker.world_rank === rank;
  const rows = [...onTop, ...items.filter((worker) => !isCulprit(worker))].slice(0, ROWS);
  const isMany = count > ROWS;
  const actions = [
    query.node !== undefined &&
      h(
        'a.chip.chosen',
        { href: hrefWith({ node: null }), 'aria-label': 'Show all nodes' },
        `Node ${query.node || 'unknown'}`,
        icon('bad'),
      ),
    (isMany || query.q) && searchBox('Rank or node'),
    curlButton(url),
  ];
  return card(
    { ...head, actions },
    isMany && hostMap(byHost, culprit, query.node),
    rows.length
      ? table('Workers', columns(id, isCulprit), rows, { isMarked: isCulprit })
      : emptyNote('No worker matches'),
    total > rows.length && h('p.card-foot', countLink('workers', chosen, total, 'worker')),
  );
}

/**
 * A number is a rank, and other text is a node's address or a part of one.
 * @param {Route['query']} query
 * @returns {Query}
 */
function filtersFor({ node, q }) {
  const sought = /^\d{1,6}$/.test(q) ? { world_rank: q } : textFilter('workers', q);
  return { node_ip: node, ...sought };
}

/**
 * @param {string} attempt
 * @param {(worker: Row) => boolean} isCulprit
 * @returns {Column[]}
 */
function columns(attempt, isCulprit) {
  return [
    {
      label: 'Rank',
      fields: [],
      style: 'title.rank',
      cell: (worker) => [
        h('a', { href: recordHref('workers', worker) }, worker.world_rank),
        isCulprit(worker) && h('span.status.bad.aside', icon('failures'), 'Failed first'),
      ],
    },
    {
      label: 'Node',
      fields: [],
      cell: ({ node_id, node_ip, cluster }) =>
        node_id ? recordLink('nodes', node_id, cluster, node_ip) : (node_ip ?? nothing()),
    },
    column.status,
    column.text('Local rank', 'local_rank', 'number.minor'),
    column.text('GPU IDs', 'gpu_ids', 'number.minor'),
    column.text('PID', 'pid', 'number.minor'),
    column.reference('Actor', 'actor_id', 'actors'),
    {
      label: 'Log',
      fields: [],
      style: 'fill.code',
      cell: ({ world_rank: rank, log_file_path: path }) =>
        h(
          'a',
          { href: hrefWith({ tab: 'logs', attempt, rank, q: null, node: null }), title: path },
          path || `rank ${rank}`,
        ),
    },
  ];
}
