// The navigation, and the state of the connection.
import { h } from '../core/dom.js';
import { words } from '../core/format.js';
import { listHref } from '../core/route.js';
import { savedToken, saveToken } from '../core/token.js';
import { momentOf, WITH_PAST } from '../model/past.js';
import { icon } from './icons.js';

/** @type {[string, import('./icons.js').IconName[]][]} */
const GROUPS = [
  ['', ['overview', 'search']],
  ['Training', ['runs', 'failures', 'trials']],
  ['Ray', ['jobs', 'actors', 'tasks', 'datasets', 'logs', 'nodes', 'placement_groups', 'clusters']],
];

/** The link that stands for a section with none of its own. */
const PARENTS = new Map([
  ['', 'overview'],
  ['compare', 'runs'],
  ['experiments', 'trials'],
  ['operators', 'datasets'],
]);

const CONNECTIONS = {
  connecting: { label: 'Connecting', tone: 'over' },
  live: { label: 'Live', tone: 'good' },
  lost: { label: 'Offline', tone: 'bad' },
  off: { label: 'Locked', tone: 'over' },
};

/**
 * @param {Route} route
 * @param {import('../core/live.js').Connection} connection
 */
export function sidebar(route, connection) {
  const { label, tone } = CONNECTIONS[connection];
  const current = PARENTS.get(route.section) ?? route.section;
  return [
    h('button.skip', { onclick: () => document.querySelector('h1')?.focus() }, 'Skip to content'),
    h('a.brand', { href: '#/' }, h('img', { src: 'web/icon.svg', alt: '' }), 'runledger'),
    h(
      'nav',
      { 'aria-label': 'Sections' },
      GROUPS.map(([heading, sections]) => [
        heading && h('p', heading),
        sections.map((section) => navLink(section, section === current, momentOf(route))),
      ]),
    ),
    h(
      'div.session',
      h(`span.connection.${tone}`, { role: 'status' }, h('span.dot'), label),
      connection !== 'off' &&
        savedToken() &&
        h('button.quiet', { onclick: signOut }, 'Forget token'),
    ),
  ];
}

/**
 * @param {import('./icons.js').IconName} section
 * @param {boolean} isCurrent
 * @param {string} [moment] stays, in a list that has a past
 */
function navLink(section, isCurrent, moment) {
  const at = WITH_PAST.includes(section) ? moment : null;
  const href = listHref(section === 'overview' ? '' : section, { at });
  return h('a', { href, 'aria-current': isCurrent && 'page' }, icon(section), words(section));
}

function signOut() {
  saveToken(null);
  location.reload();
}

export function connectionBanner() {
  return h(
    'p.banner',
    icon('failures'),
    'The connection to the server is lost, so this page may be out of date. Trying again…',
  );
}
