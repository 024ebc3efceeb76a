// The first lines to show for the URL's `at`: start, end, error, a time, or a line's key.
import { Excerpt, lineKey, parseLineKey } from './excerpt.js';
import { firstLine, pageBefore, pageFrom } from './pages.js';

/**
 * @typedef {object} Opening
 * @property {Excerpt} excerpt
 * @property {number} index the line to bring into view
 * @property {boolean} [marks] whether that is the very line that was asked for
 * @property {string} [remark]
 */

/**
 * @param {LogPlan} plan
 * @param {string} at
 * @param {AbortSignal} signal
 * @returns {Promise<Opening>}
 */
export async function open(plan, at, signal) {
  const query = { ...plan.selection, ...plan.filters };
  const excerpt = new Excerpt();
  if (at === 'start') {
    excerpt.append(await pageFrom(query, {}, signal));
    return { excerpt, index: 0 };
  }
  const key = parseLineKey(at);
  const isTime = !key && !Number.isNaN(Date.parse(at));
  const wanted = key
    ? await lineAt(plan.selection, key, signal)
    : at === 'error'
      ? await firstLine({ ...plan.selection, 'level.gte': 'error' }, signal)
      : isTime && (await firstLine({ ...plan.selection, since: at }, signal));
  if (!wanted) {
    excerpt.prepend(await pageBefore(query, null, signal));
    const remark = key
      ? 'That line is no longer stored.'
      : at === 'error'
        ? 'No line here is an error.'
        : undefined;
    return { excerpt, index: excerpt.lines.length, remark };
  }

  await surround(excerpt, query, wanted, signal);
  const { lines } = excerpt;
  const exact = lines.findIndex((line) => lineKey(line) === (key ? at : lineKey(wanted)));
  const near = lines.findIndex((line) => Date.parse(line.time) >= Date.parse(wanted.time));
  const same = lines.findIndex((line) => lineKey(line) === lineKey(wanted));
  const index = [exact, same, near, lines.length].find((each) => each >= 0) ?? 0;
  return { excerpt, index, marks: exact >= 0 && !isTime };
}

/**
 * A line of another rank still tells the moment to go to.
 * @param {Query} selection
 * @param {{log: string, line: number}} key
 * @param {AbortSignal} signal
 */
async function lineAt(selection, { log, line }, signal) {
  return (
    (await firstLine({ ...selection, within: log, from_line: line }, signal)) ??
    firstLine({ cluster: selection.cluster, log_id: log, from_line: line }, signal)
  );
}

/**
 * @param {Excerpt} excerpt
 * @param {Query} query
 * @param {Line} line
 * @param {AbortSignal} signal
 */
async function surround(excerpt, query, { place }, signal) {
  // Collapsed lines are mostly few, and one page of them parts no group.
  const whole = query.collapse && (await pageFrom(query, {}, signal));
  if (whole && !whole.onward) {
    excerpt.append(whole);
    return;
  }
  const [earlier, later] = await Promise.all([
    pageBefore(query, place, signal),
    pageFrom(query, { after: place }, signal),
  ]);
  excerpt.prepend(earlier);
  excerpt.append(later);
}
