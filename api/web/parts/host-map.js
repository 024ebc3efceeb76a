// An attempt's workers as a tile for each host. The search box does the same for the keyboard,
// without a stop at every host.
import { h } from '../core/dom.js';
import { hrefWith } from '../core/route.js';
import { BY_NAME } from '../model/curves.js';
import { inOrder, toneOf } from '../model/statuses.js';
import { legend } from './bars.js';

const MOST_CELLS = 4096; // beyond that, a host has one for each status, and not for each worker

/** @type {[string, Tone][]} */
const MEANINGS = [
  ['Alive', 'active'],
  ['Not alive', 'over'],
  ['Failed first', 'bad'],
];

/**
 * @param {Summary} workers grouped by `node_ip`
 * @param {Row | undefined} culprit
 * @param {string | undefined} chosen
 */
export function hostMap({ total, groups }, culprit, chosen) {
  const hosts = groups
    .map(({ key, by_status }) => {
      const tones = inOrder(by_status).flatMap(([status, count]) =>
        Array(total > MOST_CELLS ? 1 : count).fill(toneOf(status)),
      );
      if (culprit && (culprit.node_ip || null) === key) tones[0] = 'bad';
      return { host: key ?? '', tones };
    })
    .sort((a, b) => BY_NAME.compare(a.host, b.host));
  const used = new Set(hosts.flatMap(({ tones }) => tones));
  return h(
    'div.node-map',
    { 'aria-hidden': 'true' },
    h(
      `div.hosts.${total > MOST_CELLS ? 'dense' : ''}`,
      hosts.map(({ host, tones }) => tile(host, tones, host === chosen)),
    ),
    h(
      'div.map-key',
      h('span.muted', 'Select a host to list its workers.'),
      legend(MEANINGS.filter(([, tone]) => used.has(tone))),
    ),
  );
}

/**
 * @param {string} host
 * @param {Tone[]} tones
 * @param {boolean} isChosen
 */
function tile(host, tones, isChosen) {
  const across = Math.min(tones.length, Math.max(4, Math.ceil(Math.sqrt(2 * tones.length))));
  return h(
    `a.host.${tones.includes('bad') ? 'bad' : ''}.${isChosen ? 'chosen' : ''}`,
    {
      href: hrefWith({ node: isChosen ? null : host, q: null }),
      tabindex: -1,
      style: { '--across': across },
      title: host,
    },
    tones.map((tone) => h(`span.${tone}`)),
  );
}
