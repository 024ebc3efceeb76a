// The names of the clusters and runs that other records refer to by id.
import { anyOf, apiUrl, get } from './api.js';

const IDS_PER_REQUEST = 50;

/** @type {Record<'clusters' | 'runs', Map<string, string>>} */
const names = { clusters: new Map(), runs: new Map() };

/**
 * @param {'clusters' | 'runs'} kind
 * @param {(string | null | undefined)[]} ids
 */
export async function loadNames(kind, ids) {
  const unknown = [...new Set(ids)].flatMap((id) => (id && !names[kind].has(id) ? [id] : []));
  while (unknown.length) {
    const id = anyOf(...unknown.splice(0, IDS_PER_REQUEST));
    /** @type {Listing} */
    const { items } = await get(apiUrl(kind, { id, fields: 'id,name', limit: 1000 }));
    for (const item of items) if (item.name) names[kind].set(item.id, item.name);
  }
}

/** @param {{cluster: string, run_id?: string}[]} rows */
export async function loadNamesFor(rows) {
  const [clusters, runs] = [rows.map((row) => row.cluster), rows.map((row) => row.run_id)];
  await Promise.all([loadNames('clusters', clusters), loadNames('runs', runs)]);
}

/**
 * @param {string} kind
 * @param {string} id
 */
export function nameOf(kind, id) {
  return kind === 'clusters' || kind === 'runs' ? names[kind].get(id) : undefined;
}
