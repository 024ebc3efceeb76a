// Pages of GET /lines, in both directions.
import { apiUrl, json, request, textLines } from '../core/api.js';

/**
 * @typedef {object} Page
 * @property {Line[]} lines
 * @property {Query | null} onward what asks for the lines after these; null at the end
 */

/** Collapsing parts a group where a page is cut by its place, so those pages are longer. */
const pageSize = (/** @type {Query} */ query) => (query.collapse ? 2000 : 500);

/** A tail is read whole before any of it comes, and a collapsed line may stand for thousands. */
const tailSize = (/** @type {Query} */ query) => (query.collapse ? 100 : 500);

/**
 * A search that runs out of time answers with nothing yet, and is asked again.
 * @param {Query} query
 * @param {AbortSignal} signal
 * @returns {Promise<Page>}
 */
async function read(query, signal) {
  for (let { after } = query; ; ) {
    const url = apiUrl('lines', { ...query, places: 'true', after });
    const { items, next } = await json(await request(url, signal));
    if (items.length || !next) return { lines: items, onward: next && { after: next } };
    after = next;
  }
}

/**
 * @param {Query} query
 * @param {Query} start a page's `onward`, or {} for the first
 * @param {AbortSignal} signal
 */
export function pageFrom(query, start, signal) {
  return read({ ...query, ...start, limit: pageSize(query) }, signal);
}

/**
 * @param {Query} query
 * @param {string | null} before a line's place, or null for the last page
 * @param {AbortSignal} signal
 * @returns {Promise<Page & {isFirst: boolean}>}
 */
export async function pageBefore(query, before, signal) {
  const tail = tailSize(query);
  /** @type {Page} */
  const page = { lines: [], onward: {} };
  const isShort = () => page.lines.filter(isMatch).length < tail;
  while (page.onward && (before || isShort())) {
    const { lines, onward } = await read({ ...query, ...page.onward, before, tail }, signal);
    page.lines.push(...lines);
    page.onward = onward;
  }
  return {
    lines: page.lines,
    onward: before ? { after: before } : page.onward,
    isFirst: isShort(),
  };
}

/**
 * @param {Query} query
 * @param {AbortSignal} signal
 * @returns {Promise<Line | undefined>}
 */
export async function firstLine(query, signal) {
  return (await read({ ...query, limit: 1 }, signal)).lines[0];
}

/**
 * The lines that arrive, in batches, until the connection ends.
 * @param {Query} query
 * @param {AbortSignal} signal
 * @param {() => void} opened
 * @returns {AsyncGenerator<Line[]>}
 */
export async function* arrivals(query, signal, opened) {
  const url = apiUrl('lines', { ...query, places: 'true', follow: 'true', tail: tailSize(query) });
  const reply = await request(url, signal);
  opened();
  for await (const batch of textLines(reply))
    yield batch.filter(Boolean).map((text) => JSON.parse(text));
}

/** @param {Line} line */
export function isMatch(line) {
  return line.match !== false;
}
