// What pages are laid out with.
import { h } from '../core/dom.js';
import { icon } from './icons.js';

/**
 * @param {{title: string, above?: Child, beside?: Child, below?: Child, actions?: Child}} parts
 */
export function pageHeader({ title, above, beside, below, actions }) {
  return h(
    'div.page-header',
    h(
      'div',
      above && h('p.crumbs', [above]),
      h('div.page-title', h('h1', { tabindex: -1 }, title), beside),
      below && h('p.muted.subtitle', [below]),
    ),
    actions && h('div.actions', [actions]),
  );
}

/**
 * @param {{title: string, note?: Child, actions?: Child}} head
 * @param {...Child} content
 */
export function card({ title, note, actions }, ...content) {
  return h(
    'section.card',
    { 'data-key': title, 'aria-label': title },
    h(
      'div.card-head',
      h('h2', title),
      note && h('span.muted', [note]),
      actions && h('div.actions', [actions]),
    ),
    content,
  );
}

/** @param {({label: string, value: Child, note?: Child} | false)[]} figures */
export function figureRow(figures) {
  return h(
    'dl.figures',
    figures.map(
      (figure) =>
        figure &&
        h(
          'div',
          h('dt', figure.label),
          h('dd.figure', [figure.value]),
          h('dd.muted', [figure.note]),
        ),
    ),
  );
}

/** @param {[label: string, value: Child][]} facts those with no value are left out */
export function factList(facts) {
  return h(
    'dl.facts',
    facts
      .filter(([, value]) => value || value === 0)
      .map(([label, value]) => h('div', { 'data-key': label }, h('dt', label), h('dd', [value]))),
  );
}

/**
 * @param {string} title
 * @param {...Child} advice
 */
export function emptyNote(title, ...advice) {
  return h('div.empty', h('p.empty-title', title), advice.length > 0 && h('p.muted', advice));
}

/** @param {...Child} content */
export function notice(...content) {
  return h('p.notice', icon('info'), h('span', content));
}

/**
 * Stands for a card that has nothing to warn of.
 * @param {string} text
 */
export function allClear(text) {
  return h('p.card.all-clear.good', { 'data-key': text }, icon('good'), text);
}

/**
 * Text whose layout matters. It scrolls, so the keyboard must reach it.
 * @param {string} text
 */
export function textBlock(text) {
  return h('pre', { tabindex: 0 }, text.trimEnd());
}
