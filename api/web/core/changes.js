// The stream of changes. It is read with fetch, since EventSource cannot send a token.
import { apiUrl, request, textLines } from './api.js';

const SILENCE_MS = 40_000; // the server speaks every 15 s
const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 8000;

/**
 * @typedef {object} Listener
 * @property {() => void} opened changes may have been missed until now
 * @property {(change: Change) => void} changed
 * @property {() => void} lost
 */

/**
 * Listens, and reconnects, until the returned function is called.
 * @param {string[]} kinds
 * @param {Listener} listener
 */
export function listen(kinds, listener) {
  const url = apiUrl('changes', { kind: kinds.join(), removals: 'true' });
  let connection = new AbortController();
  let stopped = false;
  let retryMs = FIRST_RETRY_MS;
  let timer = 0;

  function expectWord() {
    clearTimeout(timer);
    timer = setTimeout(() => connection.abort(), SILENCE_MS);
  }

  async function read() {
    expectWord();
    const reply = await request(url, connection.signal);
    retryMs = FIRST_RETRY_MS;
    listener.opened();
    for await (const lines of textLines(reply)) {
      expectWord();
      for (const line of lines)
        if (line.startsWith('data:')) listener.changed(JSON.parse(line.slice('data:'.length)));
    }
  }

  async function connect() {
    connection = new AbortController();
    await read().catch(() => connection.abort());
    clearTimeout(timer);
    if (stopped) return;
    listener.lost();
    timer = setTimeout(connect, retryMs);
    retryMs = Math.min(2 * retryMs, LAST_RETRY_MS);
  }

  connect();
  return () => {
    stopped = true;
    clearTimeout(timer);
    connection.abort();
  };
}
