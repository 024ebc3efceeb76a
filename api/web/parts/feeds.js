// The feeds that bring a cluster's events.
import { h } from '../core/dom.js';
import { recency, words } from '../core/format.js';
import { recordHref } from '../core/route.js';
import { toneOf } from '../model/statuses.js';
import * as column from './columns.js';
import { notice } from './frames.js';
import { icon } from './icons.js';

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
 * Why each of these feeds is failing, if it is.
 * @param {Row[]} feeds
 */
export function feedFailures(feeds) {
  return feeds
    .filter(({ error }) => error)
    .map(({ id, cluster, error }) =>
      notice(
        cluster ? h('a', { href: recordHref('clusters', { id: cluster }) }, id) : id,
        ` is failing: ${error}`,
      ),
    );
}
