// What the reader has changed on this page, and what came of it. That lasts until they leave.

/** @type {Map<string, {result?: any, error?: string}>} */
const outcomes = new Map();
/** @type {Set<string>} */
const underWay = new Set();

/**
 * Does the work, and has the page drawn again. A second click meanwhile does nothing.
 * @param {string} name by which the page asks for the outcome
 * @param {() => Promise<unknown>} work
 */
export async function act(name, work) {
  if (underWay.has(name)) return;
  underWay.add(name);
  try {
    outcomes.set(name, { result: await work() });
  } catch (error) {
    outcomes.set(name, { error: /** @type {Error} */ (error).message });
  }
  underWay.delete(name);
  dispatchEvent(new Event('outdated'));
}

/** @param {string} name */
export function outcomeOf(name) {
  return outcomes.get(name) ?? {};
}

export function forgetOutcomes() {
  outcomes.clear();
}
