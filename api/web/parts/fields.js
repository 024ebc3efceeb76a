// Any field of any record, shown by what its name and value say it is.
import { h } from '../core/dom.js';
import { bytes, duration, number, words } from '../core/format.js';
import { textBlock } from './frames.js';
import { clusterLink, recordLink } from './references.js';
import { exactMoment, experimentLink } from './values.js';

const LONGEST_INLINE = 160;

/** @type {Record<string, string>} */
const REFERENCES = {
  job_id: 'jobs',
  run_id: 'runs',
  attempt_id: 'attempts',
  actor_id: 'actors',
  creator_actor_id: 'actors',
  node_id: 'nodes',
  driver_node_id: 'nodes',
  failure_node_id: 'nodes',
  placement_group_id: 'placement_groups',
  dataset_id: 'datasets',
  operator_id: 'operators',
};

/** @param {unknown} value */
export function isBlank(value) {
  return value == null || value === '' || (typeof value === 'object' && !Object.keys(value).length);
}

/**
 * Whether it needs a block of its own, and not a line in a list.
 * @param {unknown} value
 */
export function isBulky(value) {
  if (typeof value === 'string') return value.length > LONGEST_INLINE || value.includes('\n');
  return typeof value === 'object';
}

/** @param {string} name */
export function fieldLabel(name) {
  return words(name.replace(name in REFERENCES ? /_id$/ : /_s$/, ''));
}

/**
 * @param {Row} record
 * @param {string} name
 * @returns {Child}
 */
export function fieldValue(record, name) {
  const value = record[name];
  if (name === 'cluster') return clusterLink(value);
  if (name === 'experiment') return experimentLink(value, record.cluster);
  if (name in REFERENCES) return recordLink(REFERENCES[name], value, record.cluster);
  if (name.endsWith('_time')) return exactMoment(value);
  if (/^size$|_bytes$/.test(name) && typeof value === 'number') return bytes(value);
  if (name.endsWith('_s')) return duration(value);
  if (name.endsWith('_hours') && typeof value === 'number') return number(value);
  if (typeof value === 'boolean') return value ? 'Yes' : 'No';
  if (typeof value === 'object') return tree(value);
  if (isBulky(value)) return textBlock(value);
  return /(^|_)(id|path|file|entrypoint)$/.test(name) ? h('span.code', `${value}`) : `${value}`;
}

/**
 * Nested values as one list, each under its path.
 * @param {object} value
 */
export function tree(value) {
  if (isFlatList(value))
    return h(
      'ul.entries',
      value.map((item) => h('li', `${item}`)),
    );
  return h(
    'dl.facts.tree',
    { tabindex: 0 }, // a long one scrolls
    leaves(value, '').map(([path, text]) => h('div', h('dt', path), h('dd', text))),
  );
}

/**
 * @param {unknown} value
 * @param {string} path
 * @returns {[path: string, text: string][]}
 */
function leaves(value, path) {
  if (isBlank(value)) return [];
  if (typeof value !== 'object' || value === null) return [[path, `${value}`]];
  if (isFlatList(value)) return [[path, value.join(', ')]];
  return Object.entries(value).flatMap(([key, item]) =>
    leaves(item, path ? `${path}.${key}` : key),
  );
}

/**
 * @param {object} value
 * @returns {value is unknown[]}
 */
function isFlatList(value) {
  return Array.isArray(value) && value.every((item) => typeof item !== 'object');
}
