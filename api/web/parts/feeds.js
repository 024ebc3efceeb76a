// The feeds that bring a cluster's events.
import { apiUrl, get } from '../core/api.js';
import { h } from '../core/dom.js';
import { recency, words } from '../core/format.js';
import { toneOf } from '../model/statuses.js';
import * as column from './columns.js';
import { icon } from './icons.js';
import { clusterLink } from './references.js';
import { moment } from './values.js';

const MOST_TROUBLED = 8;

/** @type {Column[]} */
export const FEED_COLUMNS = [
  { label: 'Type', fields: ['type'], cell: (feed) => words(feed.type) },
  column.status,
  column.text('Source', 'id', 'fill.code'),
  column.text('Collector', 'collector'),
  column.time('Last heard', 'last_heard_time'),
];

/**
 * Each feed's health in a few words.
 * @param {Row[]} feeds
 */
export function feedHealth(feeds) {
  if (!feeds.length) return h('span.muted', 'No feed');
  return feeds.map(({ id, type, status, last_heard_time: heard, missing }) => {
    const isLacking = status === 'ACTIVE' && missing?.length > 0;
    const tone = isLacking ? 'stopped' : status === 'ACTIVE' ? 'good' : toneOf(status);
    const trouble = isLacking ? 'incomplete' : status !== 'ACTIVE' && status?.toLowerCase();
    const state = trouble ? `${trouble}, ` : '';
    return h(
      `span.feed.${tone}`,
      { title: id },
      icon(isLacking ? 'failures' : tone),
      words(type),
      h('span.muted', state, heard ? `heard ${recency(Date.parse(heard))}` : 'never heard'),
    );
  });
}

/**
 * Those that are failing, and those that were lost in the last week.
 * @returns {Promise<Row[]>}
 */
export async function loadTroubledFeeds() {
  const query = { status: 'failing,lost', since: '7d', limit: MOST_TROUBLED + 1 };
  return (await get(apiUrl('feeds', { ...query, sort: '-last_heard_time' }))).items;
}

/**
 * What is wrong with each of these feeds; null if nothing is.
 * @param {Row[]} feeds
 */
export function feedTroubles(feeds) {
  const troubled = feeds.filter(({ status, error }) => error || status === 'LOST');
  if (!troubled.length) return null;
  return h(
    'ul.entries.troubles',
    troubled
      .slice(0, MOST_TROUBLED)
      .map(({ id, cluster, error, last_heard_time: heard }) =>
        h(
          'li.failure-entry',
          { 'data-key': `${cluster} ${id}` },
          h('p', error ? `${id} is failing: ${error}` : `${id} has stopped answering.`),
          h(
            'p.entry-head.latest.muted',
            cluster && clusterLink(cluster),
            heard && h('span', 'last heard ', moment(heard)),
          ),
        ),
      ),
    troubled.length > MOST_TROUBLED && h('li.muted', 'Others were last heard earlier.'),
  );
}
