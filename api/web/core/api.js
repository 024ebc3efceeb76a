// Requests to /api/v1. URLs are relative, so the dashboard works under any path.
import { queryString } from './route.js';
import { savedToken } from './token.js';

export class ApiError extends Error {
  /**
   * @param {number} status 0 if the server did not answer
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * @param {string} path
 * @param {Query} query
 */
export function apiUrl(path, query = {}) {
  return `api/v1/${path}${queryString(query)}`;
}

/**
 * @param {string} kind
 * @param {string} id
 */
export function recordPath(kind, id) {
  // A browser would take these for steps in the path.
  return `${kind}/${id === '.' || id === '..' ? '=' : ''}${encodeURIComponent(id)}`;
}

/**
 * A filter's value that matches any of these texts.
 * @param {...string} values
 */
export function anyOf(...values) {
  return values.map((value) => value.replace(/[\\,]/g, '\\$&')).join(',');
}

/** @returns {never} */
function noAnswer() {
  throw new ApiError(0, 'The server did not answer.');
}

/**
 * Throws an ApiError unless the reply is a success.
 * @param {string} url
 * @param {AbortSignal} [signal]
 * @param {{method?: string, body?: string}} write
 */
export async function request(url, signal, write = {}) {
  const token = savedToken();
  const headers = token ? { Authorization: `Bearer ${token}` } : undefined;
  const reply = await fetch(url, { headers, signal, cache: 'no-store', ...write }).catch(noAnswer);
  if (reply.ok) return reply;
  const problem = await reply.json().catch(() => null); // a proxy's error is not JSON
  throw new ApiError(reply.status, problem?.detail ?? `The server answered ${reply.status}.`);
}

/** @param {Response} reply */
export function json(reply) {
  return reply.json().catch(noAnswer);
}

/**
 * The whole lines of a stream, as many at a time as have arrived.
 * @param {Response} reply
 */
export async function* textLines(reply) {
  const reader = reply.body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = '';
  while (reader) {
    const { done, value } = await reader.read();
    if (done) return;
    const parts = (unfinished + value).split('\n');
    unfinished = parts.pop() ?? '';
    yield parts;
  }
}

const PATIENCE_MS = 60_000;

/** @type {Map<string, Promise<any>>} */
const replies = new Map();

/**
 * The JSON at a URL. It is asked for once until `forgetReplies`, so redrawing a page is free.
 * @param {string} url
 */
export function get(url) {
  if (!replies.has(url)) {
    const reply = request(url, AbortSignal.timeout(PATIENCE_MS));
    replies.set(url, reply.then(json));
  }
  return /** @type {Promise<any>} */ (replies.get(url));
}

/**
 * Changes something, and gives the reply.
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 */
export async function send(method, path, body) {
  const write = { method, body: JSON.stringify(body) };
  return json(await request(apiUrl(path), AbortSignal.timeout(PATIENCE_MS), write));
}

export function forgetReplies() {
  replies.clear();
}

/**
 * Saves a reply as a file. A plain link could not carry the token.
 * @param {string} url
 * @param {string} fileName
 */
export async function download(url, fileName) {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(await (await request(url)).blob().catch(noAnswer));
  link.download = fileName;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), PATIENCE_MS);
}

/**
 * The same request for a shell. It names the token's variable, never the token.
 * @param {string} url
 */
export function curlCommand(url) {
  const header = savedToken() ? '-H "Authorization: Bearer $RUNLEDGER_READ_TOKEN" ' : '';
  return `curl ${header}'${absoluteUrl(url).replaceAll("'", '%27')}'`;
}

/** @param {string} url */
export function absoluteUrl(url) {
  const absolute = new URL(url, location.href);
  return absolute.origin + absolute.pathname + absolute.search;
}
