// The last few lines of all logs that hold some text.
import { apiUrl, get } from '../core/api.js';
import { h } from '../core/dom.js';
import { listHref } from '../core/route.js';
import { loadOrigins, owner, ownPageHref } from '../logs/origins.js';
import { card, notice } from '../parts/frames.js';
import { icon } from '../parts/icons.js';
import { moment } from '../parts/values.js';

const LINES = 5;
const LONGEST_LINE = 500;

/**
 * Null if there is none.
 * @param {string} text
 */
export async function linesCard(text) {
  const all = listHref('search', { q: text });
  /** @type {{items: Line[]} | Error} */
  const reply = await get(apiUrl('lines', { q: text, tail: LINES })).catch((error) => error);
  if (reply instanceof Error)
    return notice(h('a', { href: all }, 'Logs'), ` were not searched: ${reply.message}`);
  if (!reply.items.length) return null;
  await loadOrigins(reply.items, { showsRanks: true, spansRuns: true });
  return card(
    { title: 'Lines of logs', actions: h('a.quiet', { href: all }, 'See all') },
    h('ul.entries', [...reply.items].reverse().map(lineEntry)),
  );
}

/** @param {Line} line */
function lineEntry(line) {
  return h(
    'li.failure-entry',
    h(
      'p.entry-head',
      h('span.clipped', owner(line)),
      h('span.entry-facts.muted', moment(line.time)),
    ),
    h(
      'a.said-line',
      { href: ownPageHref(line) },
      icon('logs'),
      h('span.clipped', line.text.slice(0, LONGEST_LINE)),
    ),
  );
}
