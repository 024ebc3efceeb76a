// The overview's failures: those since the reader last looked, and the hosts that keep causing them.
import { act } from '../core/actions.js';
import { apiUrl, get } from '../core/api.js';
import { h } from '../core/dom.js';
import { money, number } from '../core/format.js';
import { lastLook, markAsSeen } from '../core/last-look.js';
import { getIfQuick } from '../core/slow-replies.js';
import { blameLabel, categoryLabel } from '../model/explanations.js';
import { FAILURE_LIST, WITH_JOBS } from '../model/failures.js';
import { datesOf } from '../model/periods.js';
import { curlButton, segments } from '../parts/controls.js';
import { countLink } from '../parts/counts.js';
import { groupEntry } from '../parts/failure-entries.js';
import { allClear, card, emptyNote, notice } from '../parts/frames.js';
import { hostTable } from '../parts/hosts.js';
import { exactMoment } from '../parts/values.js';

const DRAIN_DAYS = 30; // it takes several failures to tell a bad host from bad luck
const MOST_HOSTS = 8;

/** @type {[string, string][]} */
const SPANS = [
  ['look', 'Since last look'],
  ['1d', '24 hours'],
  ['7d', '7 days'],
];

/** @param {Route['query']} query */
export async function recentFailuresCard({ failed }) {
  const [span] = SPANS.find(([name]) => name === failed) ?? SPANS[0];
  const looked = lastLook();
  const filters = { failed_since: span === 'look' ? looked : span };
  /** @param {Query} more */
  const urlOf = (more) => apiUrl('insights/failures', { ...WITH_JOBS, ...filters, ...more });
  /** @type {[Failures, Usage]} Usage tells the prices, even of no runs. */
  const [all, { prices }] = await Promise.all([
    get(urlOf({ group_by: 'blame' })),
    get(apiUrl('insights/usage', { id: '-' })),
  ]);
  /** @param {FailureGroup} group */
  async function blameSection(group) {
    const blame = group.key ?? '';
    /** @type {Failures} */
    const { groups } = await get(urlOf({ blame, group_by: 'category' }));
    return h(
      'div.blame',
      { 'data-key': blame },
      h(
        'div.entry-head',
        h('h3', blameLabel(group.key)),
        countLink(FAILURE_LIST, { ...filters, blame }, group.failures, 'failure'),
        h('span.entry-facts', cost(group, prices)),
      ),
      h(
        'ul.entries',
        dearestFirst(groups).map((each) =>
          groupEntry(
            each,
            { ...filters, blame, category: each.key ?? '' },
            categoryLabel(each.key),
          ),
        ),
      ),
    );
  }
  return card(
    {
      title: 'Failed lately',
      note: span === 'look' && ['since ', exactMoment(looked)],
      actions: [
        segments('Span', 'failed', SPANS, span),
        span === 'look' &&
          all.failures > 0 &&
          h('button.button', { onclick: () => act('see', markAsSeen) }, 'Mark as seen'),
        curlButton(urlOf({ group_by: 'blame' })),
      ],
    },
    all.failures
      ? await Promise.all(dearestFirst(all.groups).map(blameSection))
      : emptyNote('Nothing has failed'),
  );
}

/** @param {FailureGroup[]} groups */
function dearestFirst(groups) {
  return [...groups].sort((a, b) => b.wasted_gpu_hours - a.wasted_gpu_hours);
}

/**
 * @param {FailureGroup} group
 * @param {Usage['prices']} prices
 */
function cost({ wasted_gpu_hours: hours }, { GPU: price }) {
  if (!hours) return null;
  return `${number(hours)} GPU-hours lost${price ? `, which cost ${money(hours * price)}` : ''}`;
}

export async function drainCard() {
  const [since] = datesOf({ query: { days: `${DRAIN_DAYS}` } });
  const url = apiUrl('insights/hosts', { failed_since: since });
  /** @type {Listing | null} */
  const hosts = await getIfQuick(url);
  if (!hosts) return notice('Looking for hosts that fail more than their share…');
  const suspects = hosts.items.filter((host) => host.is_suspect);
  if (!suspects.length) return allClear('No host fails more than chance explains.');
  return card(
    {
      title: 'Hosts to drain',
      note: `they failed more in ${DRAIN_DAYS} days than chance explains`,
      actions: [
        h('a.quiet', { href: `#/failures?days=${DRAIN_DAYS}` }, 'See all'),
        curlButton(url),
      ],
    },
    hostTable(suspects.slice(0, MOST_HOSTS), since),
  );
}
