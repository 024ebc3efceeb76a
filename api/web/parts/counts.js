// Counts as links. Each opens a list with as many rows as it says.
import { h } from '../core/dom.js';
import { number, plural, words } from '../core/format.js';
import { listHref } from '../core/route.js';
import { inOrder, toneOf } from '../model/statuses.js';
import { icon } from './icons.js';

/**
 * @param {string} list a kind, or another section that is a list
 * @param {Query} filters
 * @param {number} count
 * @param {string} [noun]
 */
export function countLink(list, filters, count, noun) {
  return h('a', { href: listHref(list, filters) }, noun ? plural(count, noun) : number(count));
}

/**
 * The total, and each status.
 * @param {string} kind
 * @param {Query} filters
 * @param {Counts} counts
 */
export function countChips(kind, filters, { total, by_status }) {
  return [
    h('a.chip', { href: listHref(kind, filters) }, plural(total, kind.slice(0, -1))),
    inOrder(by_status).map(([status, count]) =>
      h(
        `a.chip.${toneOf(status)}`,
        { href: listHref(kind, { ...filters, status: status.toLowerCase() }), 'data-key': status },
        icon(toneOf(status)),
        `${words(status)} `,
        h('span.muted', number(count)),
      ),
    ),
  ];
}
