// The metrics and runs that a URL has chosen.

export const MOST_COMPARED = 10; // each has a color
export const MOST_METRICS = 12;

/**
 * The texts of a list that `anyOf` made.
 * @param {string} list
 */
export function splitList(list) {
  const items = list.match(/(?:\\.|[^,\\])+/gs) ?? [];
  return [...new Set(items.map((item) => item.replace(/\\(.)/gs, '$1')))];
}

/**
 * What a URL calls a run: `CLUSTER/ID`.
 * @param {{id: string, cluster: string}} run
 */
export function runKey({ cluster, id }) {
  return [cluster, id].map((part) => part.replace(/[%/,\\]/g, encodeURIComponent)).join('/');
}

/**
 * A key that is typed by hand may leave the cluster out.
 * @param {string} key
 * @returns {{id: string, cluster?: string}}
 */
export function parseRunKey(key) {
  const [id, cluster] = key
    .split('/')
    .map((part) => part.replace(/%(25|2F|2C|5C)/g, decodeURIComponent))
    .reverse();
  return { id, cluster };
}

/** @param {Route['query']} query */
export function chosenRuns(query) {
  return splitList(query.runs ?? '');
}
