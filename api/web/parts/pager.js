// Paging through a list. The URL has the API's token as `after`, and the position as `skip`.
import { apiUrl, get } from '../core/api.js';
import { h } from '../core/dom.js';
import { whole } from '../core/format.js';
import { hrefWith } from '../core/route.js';
import { buttonLink } from './controls.js';

const PAGE_SIZE = 50;
const LARGEST_PAGE = 1000;

/** @typedef {Listing & {url: string, skip: number, size: number, after?: string}} Page */

/** @type {Map<string | undefined, string | undefined>} the token that led to each one */
const previousTokens = new Map();

/**
 * @param {string} path
 * @param {Query} selection the filters, the order and the fields
 * @param {Route['query']} query
 * @returns {Promise<Page>}
 */
export async function loadPage(path, selection, query) {
  const { limit = PAGE_SIZE } = query;
  const skip = Math.max(Math.floor(Number(query.skip)) || 0, 0);
  const after = query.after ?? (await tokenAfter(skip, path, selection));
  const url = apiUrl(path, { ...selection, limit, after });
  /** @type {Listing} */
  const listing = await get(url);
  if (listing.next) previousTokens.set(listing.next, after);
  return { ...listing, url, skip: after ? skip : 0, size: Number(limit), after };
}

/**
 * The API only pages forward, so a position with no token is reached from the start.
 * Undefined if the list is shorter.
 * @param {number} count
 * @param {string} path
 * @param {Query} selection
 */
async function tokenAfter(count, path, selection) {
  const fields = selection.fields && 'id';
  /** @type {string | undefined} */
  let after;
  for (let left = count; left > 0 && (after || left === count); left -= LARGEST_PAGE) {
    const limit = Math.min(left, LARGEST_PAGE);
    after = (await get(apiUrl(path, { ...selection, fields, limit, after }))).next ?? undefined;
  }
  return after;
}

/**
 * @param {Page} page
 * @param {number} [total] if the kind is counted
 */
export function pager({ items, next, after, skip, size }, total) {
  if (!items.length && !after) return null;
  const end = skip + items.length;
  const all = total ?? (next ? null : end);
  const earlier = skip > size ? { after: previousTokens.get(after), skip: skip - size } : {};
  return h(
    'div.card-foot',
    h(
      'span.position.muted',
      items.length ? `${whole(skip + 1)}–${whole(end)}` : 'No more',
      all !== null && ` of ${whole(all)}`,
    ),
    (after || next) &&
      h(
        'div.actions',
        {
          onclick: (event) =>
            event.target instanceof HTMLAnchorElement && event.target.href && scrollTo(0, 0),
        },
        buttonLink('First', after && hrefWith({})),
        buttonLink('Previous', after && hrefWith(earlier)),
        buttonLink('Next', next && hrefWith({ after: next, skip: end })),
      ),
  );
}
