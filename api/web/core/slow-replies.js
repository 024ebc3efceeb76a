// Sums over a long period, which can take seconds. They must not hold back every update of what is
// beside them, so one that was slow is kept for a while.
import { get } from './api.js';

const QUICK_MS = 500;
const KEPT_PER_WAIT = 50;

/** @type {Map<string, {reply: Promise<any>, until: number}>} */
const kept = new Map();
/** @type {Map<string, any>} */
const lastReplies = new Map();

/** @param {string} url */
export function getSeldom(url) {
  const start = performance.now();
  const old = kept.get(url);
  if (old && start < old.until) return old.reply;
  const entry = { reply: get(url), until: Infinity };
  const settle = () => {
    const waited = performance.now() - start;
    if (waited < QUICK_MS) kept.delete(url);
    else entry.until = start + KEPT_PER_WAIT * waited;
  };
  kept.set(url, entry);
  entry.reply.then(settle, () => kept.delete(url));
  return entry.reply;
}

/**
 * For what a page can be drawn without. If the reply is late, this gives the one before it, or
 * null, and has the page drawn again when it comes.
 * @param {string} url
 */
export async function getIfQuick(url) {
  const reply = getSeldom(url).then((answer) => lastReplies.set(url, answer));
  const late = new Promise((resolve) => setTimeout(resolve, 2 * QUICK_MS, null));
  if (!(await Promise.race([reply, late])))
    reply.then(
      () => dispatchEvent(new Event('outdated')),
      () => {}, // the page's next update asks again
    );
  return lastReplies.get(url) ?? null;
}
