// Updates a page in place, so that scroll, focus, selected text and open disclosures stay.
import { h } from './dom.js';

const HANDLERS = /** @type {const} */ ([
  'onclick',
  'oninput',
  'onchange',
  'onkeydown',
  'onsubmit',
  'onfocus',
  'onblur',
  'onpointerdown',
  'onpointermove',
  'onpointerup',
  'onpointerleave',
  'onpointercancel',
]);
const FOLLOWS_MODEL = 'select, input:not(:focus)';

/**
 * Gives `parent` this content. Siblings that come and go need a `data-key`.
 * @param {HTMLElement} parent
 * @param {Child} content
 */
export function patch(parent, content) {
  const focused = [];
  for (let each = document.activeElement; each && parent.contains(each); each = each.parentElement)
    focused.push(each);
  patchChildren(parent, h('div', [content]));
  refocus(focused.find((each) => each.isConnected));
}

/**
 * An element loses the focus when it is moved. If it has gone, what held it takes its place.
 * @param {Element | undefined} element
 */
function refocus(element) {
  if (!(element instanceof HTMLElement) || element === document.activeElement) return;
  if (element.tabIndex < 0) element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

/** @param {Node} node */
function identity(node) {
  if (!(node instanceof Element)) return node.nodeName;
  return `${node.nodeName} ${node.classList[0]} ${node.getAttribute('data-key')}`;
}

/**
 * @param {Node} parent
 * @param {Node} model
 */
function patchChildren(parent, model) {
  /** @type {Map<string, ChildNode[]>} */
  const unused = new Map();
  for (const node of parent.childNodes) {
    const alike = unused.get(identity(node));
    if (alike) alike.push(node);
    else unused.set(identity(node), [node]);
  }
  const wanted = [...model.childNodes].map((fresh) => {
    const old = unused.get(identity(fresh))?.shift();
    if (old) patchNode(old, fresh);
    return old ?? fresh;
  });
  for (const node of [...unused.values()].flat()) node.remove();

  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/**
 * @param {Node} old
 * @param {Node} fresh
 */
function patchNode(old, fresh) {
  if (old instanceof Text) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  const [element, model] = /** @type {HTMLInputElement[]} */ ([old, fresh]);
  const value = model.value; // a select forgets it when its options move
  if (element.localName.includes('-')) {
    // A custom element draws itself, from the attributes that it is given.
    for (const { name, value } of model.attributes)
      if (element.getAttribute(name) !== value) element.setAttribute(name, value);
    return;
  }
  patchAttributes(element, model);
  patchChildren(element, model);
  if (element.form) return; // it holds what the reader has entered
  if (element.matches(FOLLOWS_MODEL) && element.value !== value) element.value = value;
  if (element.type === 'checkbox') element.checked = model.checked;
}

/**
 * @param {HTMLElement} element
 * @param {HTMLElement} model
 */
function patchAttributes(element, model) {
  const kept = element === document.activeElement ? ['open', 'tabindex'] : ['open'];
  for (const name of element.getAttributeNames())
    if (!model.hasAttribute(name) && !kept.includes(name)) element.removeAttribute(name);
  for (const { name, value } of model.attributes) {
    if (name === 'open' || element.getAttribute(name) === value) continue;
    if (name === 'style') element.style.cssText = value;
    else element.setAttribute(name, value);
  }
  for (const name of HANDLERS)
    if (element[name] !== model[name]) Reflect.set(element, name, model[name]);
}
