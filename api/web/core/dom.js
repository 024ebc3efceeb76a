// Makes elements. A string only ever becomes a text node or an attribute's value, never markup.
import { printable } from './format.js';

/**
 * `style` is set through the CSSOM, which the Content-Security-Policy allows.
 * @typedef {{
 *   style?: Record<string, string | number>,
 *   onclick?: (event: Event) => void,
 *   oninput?: (event: Event) => void,
 *   onchange?: (event: Event) => void,
 *   onkeydown?: (event: KeyboardEvent) => void,
 *   onfocus?: (event: Event) => void,
 *   onblur?: (event: Event) => void,
 *   onpointermove?: (event: PointerEvent) => void,
 *   onpointerleave?: (event: PointerEvent) => void,
 *   onpointercancel?: (event: PointerEvent) => void,
 *   onsubmit?: (event: Event) => void,
 *   [name: string]: unknown,
 * }} Attributes
 */

const SVG_TAGS = ['svg', 'path'];

/**
 * @param {string} selector a tag and its classes, as in `a.button`
 * @param {Attributes | Child} [first] null and false attributes are left out
 * @param {...Child} children
 * @returns {HTMLElement}
 */
export function h(selector, first, ...children) {
  const [tag, ...classes] = selector.split('.').filter(Boolean);
  const element = /** @type {HTMLElement} */ (
    SVG_TAGS.includes(tag)
      ? document.createElementNS('http://www.w3.org/2000/svg', tag)
      : document.createElement(tag)
  );
  if (classes.length) element.classList.add(...classes);
  if (isAttributes(first)) setAttributes(element, first);
  else children.unshift(first);
  append(element, children);
  return element;
}

/**
 * @param {Attributes | Child} value
 * @returns {value is Attributes}
 */
function isAttributes(value) {
  return value?.constructor === Object;
}

/**
 * @param {HTMLElement} element
 * @param {Attributes} attributes
 */
function setAttributes(element, { style = {}, ...attributes }) {
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, `${value}`);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') Reflect.set(element, name, value);
    else if (value === true) element.setAttribute(name, '');
    else if (value == null || value === false) continue;
    else element.setAttribute(name, name === 'title' ? printable(`${value}`) : `${value}`);
  }
}

/**
 * @param {HTMLElement} element
 * @param {Child} child
 */
function append(element, child) {
  if (Array.isArray(child)) child.forEach((each) => append(element, each));
  else if (child instanceof Node) element.append(child);
  else if (child || child === 0) element.append(printable(`${child}`));
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * The element that a handler is on. Patching moves handlers, so they cannot close over it.
 * @param {Event} event
 */
export function target(event) {
  return /** @type {HTMLInputElement} */ (event.currentTarget);
}
