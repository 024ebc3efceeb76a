// An attempt's workers: a map of them by node, and a table with the failing one first.
import { anyOf, apiUrl } from '../core/api.js';
import { h } from '../core/dom.js';
import { plural, shortId } from '../core/format.js';
import { hrefWith } from '../core/route.js';
import { toneOf } from '../model/statuses.js';
import { legend } from '../parts/bars.js';
import * as column from '../parts/columns.js';
import { curlButton, pageOf, searchBox } from '../parts/controls.js';
import { card, emptyNote } from '../parts/frames.js';
import { icon } from '../parts/icons.js';
import { table } from '../parts/table.js';
import { nothing, recordLink } from '../parts/values.js';

const PAGE_SIZE = 8;

/** @param {Row} worker */
function hostOf(worker) {
  return worker.node_id ?? worker.node_ip ?? '';
}

/**
 * @param {Attempt} attempt
 * @param {string} name
 * @param {Route['query']} query
 */
export function workersCard({ id, cluster, workers, failure }, name, query) {
  if (!workers.length)
    return card(
      { title: 'Workers', note: name },
      emptyNote('No worker was reported for this attempt'),
    );

  /** @param {Row} worker */
  const isCulprit = (worker) => worker.world_rank === failure?.rank;
  const matching = workers
    .filter((worker) => matches(worker, query))
    .sort((a, b) => Number(isCulprit(b)) - Number(isCulprit(a)));
  const { rows, pager } = pageOf(matching, PAGE_SIZE, 'page');
  const isMany = workers.length > PAGE_SIZE;
  const url = apiUrl('workers', {
    cluster: anyOf(cluster),
    attempt_id: anyOf(id),
    sort: 'world_rank',
  });

  return card(
    {
      title: 'Workers',
      note: `${name}, ${plural(workers.length, 'worker')}`,
      actions: [
        query.node &&
          h(
            'a.chip.chosen',
            { href: hrefWith({ node: null }), 'aria-label': 'Show all nodes' },
            `Node ${rows[0]?.node_ip ?? shortId(query.node)}`,
            icon('bad'),
          ),
        (isMany || query.q) && searchBox('Rank or node'),
        curlButton(url),
      ],
    },
    isMany && nodeMap(workers, isCulprit, query.node),
    rows.length
      ? table('Workers', columns(id, isCulprit), rows, { isMarked: isCulprit })
      : emptyNote('No worker matches'),
    pager,
  );
}

/**
 * A number is a rank; other text is part of a node's address, or the start of an id.
 * @param {Row} worker
 * @param {Route['query']} query
 */
function matches(worker, { node, q }) {
  if (node && hostOf(worker) !== node) return false;
  if (!q) return true;
  if (/^\d{1,6}$/.test(q)) return worker.world_rank === Number(q);
  return (
    worker.node_ip?.includes(q) || worker.node_id?.startsWith(q) || worker.actor_id?.startsWith(q)
  );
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
        recordLink('workers', worker.id, worker.cluster, `${worker.world_rank}`),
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

/**
 * A tile for each node, with a cell for each of its workers. The search box does the same for
 * the keyboard, without a stop at every node.
 * @param {Row[]} workers
 * @param {(worker: Row) => boolean} isCulprit
 * @param {string | undefined} chosen
 */
function nodeMap(workers, isCulprit, chosen) {
  /** @type {Map<string, Row[]>} */
  const hosts = new Map();
  for (const worker of workers)
    hosts.set(hostOf(worker), [...(hosts.get(hostOf(worker)) ?? []), worker]);
  /** @param {Row} worker */
  const toneFor = (worker) => (isCulprit(worker) ? 'bad' : toneOf(worker.status));
  const tiles = [...hosts].map(([host, members]) =>
    h(
      `a.host.${members.some(isCulprit) ? 'bad' : ''}.${host === chosen ? 'chosen' : ''}`,
      {
        href: hrefWith({ node: host === chosen ? null : host, q: null }),
        tabindex: -1,
        style: {
          '--across': Math.min(
            members.length,
            Math.max(4, Math.ceil(Math.sqrt(2 * members.length))),
          ),
        },
        title: `${members[0].node_ip ?? host}: rank ${members.map((worker) => worker.world_rank).join(', ')}`,
      },
      members.map((worker) => h(`span.${toneFor(worker)}`)),
    ),
  );
  const tones = new Set(workers.map(toneFor));
  /** @type {[string, Tone][]} */
  const meanings = [
    ['Alive', 'active'],
    ['Not alive', 'over'],
    ['Failed first', 'bad'],
  ];
  return h(
    'div.node-map',
    { 'aria-hidden': 'true' },
    h('div.hosts', tiles),
    h(
      'div.map-key',
      h('span.muted', `${plural(hosts.size, 'node')}. Select one to list its workers.`),
      legend(meanings.filter(([, tone]) => tones.has(tone))),
    ),
  );
}
