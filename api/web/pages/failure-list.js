// The failures behind any count of them. The route's parameters are the API's.
import { h } from '../core/dom.js';
import { listHref } from '../core/route.js';
import { WITH_JOBS } from '../model/failures.js';
import { curlButton } from '../parts/controls.js';
import { failureEntry } from '../parts/failure-entries.js';
import { failureFilterBar, filtersOf } from '../parts/filters.js';
import { emptyNote, pageHeader } from '../parts/frames.js';
import { loadPage, pager } from '../parts/pager.js';

/**
 * @param {Route} route
 * @returns {Promise<View>}
 */
export async function failureListView({ query }) {
  const page = await loadPage('failures', { ...WITH_JOBS, ...filtersOf(query) }, query);
  const title = 'List of failures';
  const body = [
    pageHeader({
      title,
      above: h('a', { href: listHref('failures') }, 'Failures'),
      below: 'Each attempt that failed, and each run or job that failed in a way of its own.',
    }),
    h(
      'section.card',
      { 'aria-label': 'List', 'data-key': 'list' },
      h('div.toolbar', failureFilterBar(query), h('div.actions', curlButton(page.url))),
      page.items.length
        ? h('ul.entries', /** @type {FailureItem[]} */ (page.items).map(failureEntry))
        : emptyNote('No failures match'),
      pager(page, page.total),
    ),
  ];
  return { title, body, kinds: ['runs', 'attempts', 'jobs'] };
}
