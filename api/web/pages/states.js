// What stands in for a page: while it loads, when it fails, and until there is a token.
import { anyOf, ApiError } from '../core/api.js';
import { h, target } from '../core/dom.js';
import { hrefWith, listHref } from '../core/route.js';
import { changeToken, savedToken, saveToken } from '../core/token.js';
import { KINDS } from '../model/kinds.js';
import { buttonLink } from '../parts/controls.js';
import { icon } from '../parts/icons.js';

export function loading() {
  return h(
    'div.skeleton',
    { role: 'status', 'aria-label': 'Loading' },
    h('div'),
    h('div'),
    h('div'),
  );
}

/**
 * @param {import('../parts/icons.js').IconName} symbol
 * @param {string} title
 * @param {...Child} content
 */
function interruption(symbol, title, ...content) {
  return h('div.interruption', icon(symbol), h('h1', { tabindex: -1 }, title), content);
}

/**
 * @param {Error} error
 * @param {Route} route
 * @param {() => void} retry
 * @returns {View}
 */
export function errorView(error, { section, id }, retry) {
  const isKind = Object.hasOwn(KINDS, section);
  /** @type {Record<number, [title: string, way: Child]>} */
  const known = {
    400: ['That request is not valid', buttonLink('Clear the filters', listHref(section))],
    404: [
      'Not found',
      isKind ? buttonLink('See the list', listHref(section)) : buttonLink('Overview', '#/'),
    ],
    409: [
      'Several clusters have this id',
      buttonLink('Choose one', listHref(section, { id: anyOf(id) })),
    ],
    410: ['This page of the list has expired', buttonLink('First page', hrefWith({}))],
  };
  const [title, way] = (error instanceof ApiError && known[error.status]) || [
    'This page could not be loaded',
    h('button.button', { onclick: retry }, 'Try again'),
  ];
  return {
    title,
    kinds: isKind && !KINDS[section].uncounted ? [section] : [],
    body: interruption('failures', title, h('p.muted', error.message), way),
  };
}

/**
 * @param {Caller} caller
 * @returns {View}
 */
export function forbiddenView({ name, role }) {
  const [title, why] =
    role === 'ingest'
      ? ['This token cannot read', 'which only sends events. Use a read, write or admin token.']
      : ['This page is for admins', 'which cannot manage tokens and webhooks.'];
  return {
    title,
    kinds: [],
    body: interruption(
      'tokens',
      title,
      h('p.muted', `“${name}” has the role ${role}, ${why}`),
      h('button.button.primary', { onclick: changeToken }, 'Use another token'),
    ),
  };
}

/**
 * @param {() => void} retry
 * @returns {View}
 */
export function tokenView(retry) {
  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    saveToken(target(event).querySelector('input')?.value.trim() ?? null);
    retry();
  }
  const title = 'This server needs a token';
  const input = h('input', {
    type: 'password',
    'aria-label': 'Access token',
    placeholder: 'Access token',
    pattern: '\\s*[!-~]+\\s*', // all that a header can carry
    title: 'Letters, digits and punctuation, with no spaces',
    autocomplete: 'off',
    required: true,
    autofocus: true,
  });
  return {
    title,
    kinds: [],
    body: interruption(
      'tokens',
      title,
      h('p.muted', 'Enter one that may read. It is kept in this tab until you close it.'),
      h('form', { onsubmit }, input, h('button.button.primary', 'Continue')),
      savedToken() && h('p.refusal.bad', { role: 'alert' }, 'The server refused that token.'),
    ),
  };
}
