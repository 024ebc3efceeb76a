// The page for the morning after: first what needs someone, then how the period went.
import { anyOf, apiUrl, get } from '../core/api.js';
import { h } from '../core/dom.js';
import { listHref } from '../core/route.js';
import * as column from '../parts/columns.js';
import { curlButton } from '../parts/controls.js';
import { feedHealth, feedTroubles, loadTroubledFeeds } from '../parts/feeds.js';
import { allClear, card, pageHeader } from '../parts/frames.js';
import { table } from '../parts/table.js';
import { drainCard, recentFailuresCard } from './overview-failures.js';
import { runningCard, troubleCards } from './overview-now.js';
import { periodCards } from './overview-period.js';
import { welcome } from './welcome.js';

const ROWS = 8;

/**
 * Every request here reads counters, a short page or a bounded period.
 * @param {Route} route
 * @returns {Promise<View>}
 */
export async function overviewView(route) {
  const [clusters, feeds] = await Promise.all([loadClusters(), loadTroubledFeeds()]);
  const view = { title: 'Overview', kinds: ['runs', 'attempts', 'jobs', 'clusters'] };
  // A feed that starts to fail is no event, and is what a newcomer is waiting to hear of.
  if (!clusters.length) return { ...view, body: welcome(feedTroubles(feeds)), isGrowing: true };

  const body = await Promise.all([
    pageHeader({ title: 'Overview' }),
    troubleCards(),
    recentFailuresCard(route.query),
    drainCard(),
    feeds.length
      ? card(
          { title: 'Silent feeds', note: 'so what you see may be out of date' },
          feedTroubles(feeds),
        )
      : allClear('No feed is failing or lost.'),
    runningCard(),
    periodCards(route),
    clustersCard(clusters),
  ]);
  return { ...view, body };
}

/** The active clusters, then the newest others, each with its feeds. */
async function loadClusters() {
  /** @type {Listing[]} */
  const lists = await Promise.all([
    get(apiUrl('clusters', { status: 'active', limit: ROWS })),
    get(apiUrl('clusters', { limit: ROWS })),
  ]);
  const byId = new Map(lists.flatMap(({ items }) => items).map((row) => [row.id, row]));
  const clusters = [...byId.values()].slice(0, ROWS);
  if (!clusters.length) return [];
  /** @type {Listing} */
  const feeds = await get(apiUrl('feeds', { cluster: anyOf(...clusters.map(({ id }) => id)) }));
  return clusters.map((row) => ({
    ...row,
    feeds: feeds.items.filter((feed) => feed.cluster === row.id),
  }));
}

/** @param {Row[]} clusters */
function clustersCard(clusters) {
  /** @type {Column[]} */
  const columns = [
    column.clusterTitle,
    column.status,
    column.text('Team', 'team'),
    { label: 'Feeds', fields: [], style: 'minor', cell: (row) => feedHealth(row.feeds) },
    column.time('Last event', 'last_event_time'),
  ];
  const all = h('a.quiet', { href: listHref('clusters') }, 'See all');
  return card(
    { title: 'Clusters', actions: [all, curlButton(apiUrl('clusters'))] },
    table('Clusters', columns, clusters),
  );
}
