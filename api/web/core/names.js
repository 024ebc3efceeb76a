// The records that others refer to by id: whether we hold each, and what it is called.
import { anyOf, apiUrl, get } from './api.js';
import { shortId } from './format.js';

// Any of the ids may be in any of the clusters, and all of those must fit on one page.
const IDS_PER_REQUEST = 30;
const CHARACTERS_PER_REQUEST = 6000;

/** @type {Record<string, string | undefined>} the field that serves as a name */
const NAME_FIELDS = { clusters: 'name', runs: 'name', nodes: 'node_ip', operators: 'name' };

/** @typedef {{id: string, cluster?: string}} Reference with no cluster, it means any */

/** @type {Map<string, string>} the name of each record that is held, or else '' */
const names = new Map();
/** @type {Map<string, string>} what tells a cluster from others of its name */
const lifetimes = new Map();

/**
 * @param {string} kind
 * @param {Reference} reference
 */
function keyOf(kind, { id, cluster }) {
  return JSON.stringify([kind, id, kind === 'clusters' ? null : cluster]);
}

/**
 * Reads them afresh, since a record can come, go or be renamed.
 * @param {string} kind
 * @param {Reference[]} references
 */
export async function loadNames(kind, references) {
  const distinct = new Map(references.map((each) => [keyOf(kind, each), each]));
  const batches = inBatches([...distinct.values()]);
  const found = (await Promise.all(batches.map((batch) => loadBatch(kind, batch)))).flat();
  if (kind === 'clusters') await tellApart(found);
  for (const key of distinct.keys()) names.delete(key);
  for (const row of found)
    for (const id of [row.id, ...(row.job_ids ?? [])])
      for (const cluster of [row.cluster, undefined])
        names.set(keyOf(kind, { id, cluster }), row[NAME_FIELDS[kind] ?? ''] ?? '');
}

/**
 * @template T
 * @param {T[]} items
 */
function inBatches(items) {
  /** @type {T[][]} */
  const batches = [];
  let room = 0;
  for (const item of items) {
    const size = encodeURIComponent(JSON.stringify(item)).length;
    if (size > room || batches.at(-1)?.length === IDS_PER_REQUEST) {
      batches.push([]);
      room = CHARACTERS_PER_REQUEST;
    }
    batches.at(-1)?.push(item);
    room -= size;
  }
  return batches;
}

/**
 * @param {string} kind
 * @param {Reference[]} batch
 * @returns {Promise<Row[]>}
 */
async function loadBatch(kind, batch) {
  const clusters = [...new Set(batch.map(({ cluster }) => cluster ?? ''))];
  const isJobs = kind === 'jobs'; // which are known by their drivers' ids too
  const query = {
    [isJobs ? 'job_id' : 'id']: anyOf(...new Set(batch.map(({ id }) => id))),
    cluster: kind === 'clusters' || clusters.includes('') ? null : anyOf(...clusters),
    fields: ['id,cluster', NAME_FIELDS[kind], isJobs && 'job_ids'].filter(Boolean).join(),
    limit: 1000,
  };
  return (await get(apiUrl(kind, query))).items;
}

/** @param {Row[]} clusters */
async function tellApart(clusters) {
  const batches = inBatches([...new Set(clusters.flatMap(({ name }) => name || []))]);
  /** @type {Summary[]} */
  const counts = await Promise.all(
    batches.map((batch) => get(apiUrl('summary/clusters', { name: anyOf(...batch) }))),
  );
  const shared = counts.flatMap(({ groups }) => groups).filter(({ total }) => total > 1);
  for (const { id, name } of clusters) {
    const brief = lifetimeText(id);
    const isAlike = clusters.some(
      (other) => other.id !== id && other.name === name && lifetimeText(other.id) === brief,
    );
    if (shared.some(({ key }) => key === name))
      lifetimes.set(id, isAlike ? id.replace(/^session_/, '') : brief);
    else lifetimes.delete(id);
  }
}

/**
 * Ray names a session by when it began.
 * @param {string} id
 */
function lifetimeText(id) {
  return shortId(id.replace(/^session_\d{4}-(\d\d-\d\d)_(\d\d)-(\d\d)-(\d\d)_.*/, '$1 $2:$3:$4'));
}

/**
 * @param {string} kind
 * @param {Reference} reference
 */
export function isHeld(kind, reference) {
  return names.has(keyOf(kind, reference));
}

/**
 * @param {string} kind
 * @param {Reference} reference
 */
export function nameOf(kind, reference) {
  return names.get(keyOf(kind, reference)) || undefined;
}

/**
 * Undefined unless another cluster has its name.
 * @param {string} cluster
 */
export function lifetimeOf(cluster) {
  return lifetimes.get(cluster);
}
