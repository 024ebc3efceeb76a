// Links from one record to another. A page is built with a placeholder for each, and then all are
// looked up at once, so that none leads to a record that is not there.
import { h } from '../core/dom.js';
import { shortId } from '../core/format.js';
import { isHeld, lifetimeOf, loadNames, nameOf } from '../core/names.js';
import { recordHref } from '../core/route.js';
import { nothing } from './values.js';

/** @typedef {import('../core/names.js').Reference} Reference */

/** @type {WeakMap<Element, {kind: string, record: Reference, draw: () => Child}>} */
const placeholders = new WeakMap();

/**
 * @param {string} kind
 * @param {Reference} record
 * @param {() => Child} held draws what stands here if there is such a record
 * @param {() => Child} missing
 */
export function ifHeld(kind, { id, cluster }, held, missing = () => null) {
  const placeholder = h('slot');
  const record = { id, cluster };
  placeholders.set(placeholder, {
    kind,
    record,
    draw: () => (isHeld(kind, record) ? held() : missing()),
  });
  return placeholder;
}

/**
 * @param {Child} content
 * @returns {Promise<Child>}
 */
export async function withReferences(content) {
  const root = h('div', [content]);
  const pending = [...root.querySelectorAll('slot')].flatMap((slot) => {
    const reference = placeholders.get(slot);
    return reference ? [{ slot, ...reference }] : [];
  });
  await Promise.all(
    [...new Set(pending.map(({ kind }) => kind))].map((kind) =>
      loadNames(
        kind,
        pending.filter((each) => each.kind === kind).map(({ record }) => record),
      ),
    ),
  );
  for (const { slot, draw } of pending) slot.replaceWith(...h('div', [draw()]).childNodes);
  return [...root.childNodes];
}

/**
 * Plain text, if there is no such record.
 * @param {string} kind
 * @param {string | null | undefined} id
 * @param {string} cluster
 * @param {string | null} [label] by default its name, or else its id
 */
export function recordLink(kind, id, cluster, label) {
  if (!id) return nothing();
  if (kind === 'clusters') return clusterLink(id);
  const record = { id, cluster };
  /** @type {(tag: string, attributes: Query) => Child} */
  const draw = (tag, attributes) => {
    const name = label || nameOf(kind, record);
    return h(name ? tag : `${tag}.code`, attributes, name || shortId(id));
  };
  return ifHeld(
    kind,
    record,
    () => draw('a', { href: recordHref(kind, record), title: id }),
    () => draw('span', { title: `${id}, of which there is no record` }),
  );
}

/**
 * A cluster's name, and which of that name it is.
 * @param {string} id
 * @param {boolean} isLink
 */
export function clusterLink(id, isLink = true) {
  const held = () =>
    h(
      isLink ? 'a.cluster' : 'span.cluster',
      { href: isLink && recordHref('clusters', { id }), title: id },
      h('span.clipped', nameOf('clusters', { id }) ?? shortId(id)),
      lifetimeOf(id) && h('span.lifetime', ` · ${lifetimeOf(id)}`),
    );
  return ifHeld('clusters', { id }, held, () => shortId(id));
}
