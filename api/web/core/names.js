// The names of the records that others refer to by id.
import { anyOf, apiUrl, get } from './api.js';

const IDS_PER_REQUEST = 50;

/** @type {Record<string, {field: string, names: Map<string, string>}>} `field` refers to the kind */
const NAMED = {
  clusters: { field: 'cluster', names: new Map() },
  runs: { field: 'run_id', names: new Map() },
  operators: { field: 'operator_id', names: new Map() },
};

/**
 * @param {string} kind
 * @param {(string | null | undefined)[]} ids
 */
export async function loadNames(kind, ids) {
  const { names } = NAMED[kind];
  const unknown = [...new Set(ids)].flatMap((id) => (id && !names.has(id) ? [id] : []));
  while (unknown.length) {
    const id = anyOf(...unknown.splice(0, IDS_PER_REQUEST));
    /** @type {Listing} */
    const { items } = await get(apiUrl(kind, { id, fields: 'id,name', limit: 1000 }));
    for (const item of items) if (item.name) names.set(item.id, item.name);
  }
}

/** @param {Record<string, any>[]} rows */
export async function loadNamesFor(rows) {
  await Promise.all(
    Object.entries(NAMED).map(([kind, { field }]) =>
      loadNames(
        kind,
        rows.map((row) => row[field]),
      ),
    ),
  );
}

/**
 * @param {string} kind
 * @param {string} id
 */
export function nameOf(kind, id) {
  return NAMED[kind]?.names.get(id);
}
