// The names of the records that others refer to by id.
import { anyOf, apiUrl, get } from './api.js';

const IDS_PER_REQUEST = 50;

/**
 * `field` refers to the kind, and `shown` is its field that serves as a name.
 * @type {Record<string, {field: string, shown?: string, names: Map<string, string>}>}
 */
const NAMED = {
  clusters: { field: 'cluster', names: new Map() },
  runs: { field: 'run_id', names: new Map() },
  nodes: { field: 'node_id', shown: 'node_ip', names: new Map() },
  operators: { field: 'operator_id', names: new Map() },
};

/**
 * @param {string} kind
 * @param {(string | null | undefined)[]} ids
 */
export async function loadNames(kind, ids) {
  const { names, shown = 'name' } = NAMED[kind];
  const unknown = [...new Set(ids)].flatMap((id) => (id && !names.has(id) ? [id] : []));
  while (unknown.length) {
    const id = anyOf(...unknown.splice(0, IDS_PER_REQUEST));
    /** @type {Listing} */
    const { items } = await get(apiUrl(kind, { id, fields: `id,${shown}`, limit: 1000 }));
    for (const item of items) if (item[shown]) names.set(item.id, item[shown]);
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

/**
 * The name of the record that a field's value refers to.
 * @param {string} field
 * @param {string} id
 */
export function nameIn(field, id) {
  return Object.values(NAMED)
    .find((named) => named.field === field)
    ?.names.get(id);
}
