// How often a failure's signature was seen before it.
import { apiUrl, get } from '../core/api.js';
import { h } from '../core/dom.js';
import { shortId } from '../core/format.js';
import { FAILURE_LIST, failureHref, justBefore } from '../model/failures.js';
import { countLink } from './counts.js';
import { moment } from './values.js';

/**
 * It counts with the filters of the list that it links to, so the two agree.
 * @param {string} kind
 * @param {Row} record
 */
export async function seenBefore(kind, { failure, start_time, end_time, seen_before }) {
  const time = end_time ?? start_time;
  if (!failure || !time) return null;
  const { signature } = failure;
  if (kind === 'runs' || kind === 'attempts') {
    const filters = { kind: 'attempts,runs', signature, failed_until: justBefore(time) };
    const { total, items } = await get(apiUrl('failures', { ...filters, limit: 1 }));
    return sightings(FAILURE_LIST, filters, total, items[0]);
  }
  const filters = { failure_signature: signature, 'end_time.lte': justBefore(time) };
  const { total } = await get(apiUrl(`summary/${kind}`, { ...filters, group_by: 'status' }));
  return sightings(kind, filters, total, seen_before?.latest[0]);
}

/**
 * @param {string} list
 * @param {Query} filters
 * @param {number} count
 * @param {FailureItem} [last]
 */
function sightings(list, filters, count, last) {
  if (!count) return 'No, this is the first time';
  return [
    countLink(list, filters, count, 'time'),
    last && [
      ', last in ',
      h('a', { href: failureHref(last) }, last.name || shortId(last.run_id ?? last.id)),
      h('span.muted', ', ', moment(last.time)),
    ],
  ];
}
