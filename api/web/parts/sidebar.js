// The navigation, who the reader is, and the state of the connection.
import { h } from '../core/dom.js';
import { words } from '../core/format.js';
import { listHref } from '../core/route.js';
import { changeToken } from '../core/token.js';
import { momentOf, WITH_PAST } from '../model/past.js';
import { icon } from './icons.js';

/** @type {[string, import('./icons.js').IconName[]][]} */
const GROUPS = [
  ['', ['overview']],
  ['Training', ['runs', 'failures', 'usage', 'trials']],
  [
    'Ray',
    [
      'jobs',
      'actors',
      'tasks',
      'datasets',
      'logs',
      'search',
      'nodes',
      'placement_groups',
      'clusters',
    ],
  ],
];

/** @type {typeof GROUPS} */
const ADMIN_GROUPS = [['Admin', ['tokens', 'webhooks']]];

/** The link that stands for a section with none of its own. */
const PARENTS = new Map([
  ['', 'overview'],
  ['compare', 'runs'],
  ['experiments', 'trials'],
  ['operators', 'datasets'],
  ['attempts', 'runs'],
  ['workers', 'runs'],
  ['checkpoints', 'runs'],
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
 * @param {Caller | null} caller
 */
export function sidebar(route, connection, caller) {
  const groups = caller?.role === 'admin' ? [...GROUPS, ...ADMIN_GROUPS] : GROUPS;
  const { label, tone } = CONNECTIONS[connection];
  const current = PARENTS.get(route.section) ?? route.section;
  return [
    h('button.skip', { onclick: () => document.querySelector('h1')?.focus() }, 'Skip to content'),
    h('a.brand', { href: '#/' }, h('img', { src: 'web/icon.svg', alt: '' }), 'runledger'),
    findBox(),
    h(
      'nav',
      { 'aria-label': 'Sections' },
      groups.map(([heading, sections]) => [
        heading && h('p', heading),
        sections.map((section) => navLink(section, section === current, momentOf(route))),
      ]),
    ),
    h(
      'div.session',
      caller && identity(caller),
      h(`span.connection.${tone}`, { role: 'status' }, h('span.dot'), label),
      caller?.name && h('button.quiet', { onclick: changeToken }, 'Change token'),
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
  const label = section === 'search' ? 'Search logs' : words(section);
  const href = listHref(section === 'overview' ? '' : section, { at });
  return h('a', { href, 'aria-current': isCurrent && 'page' }, icon(section), label);
}

function findBox() {
  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    const form = /** @type {HTMLFormElement} */ (event.currentTarget);
    location.assign(listHref('find', { q: `${new FormData(form).get('q')}`.trim() }));
  }
  const input = h('input', {
    name: 'q',
    required: true,
    placeholder: 'Id, name or error',
    'aria-label': 'Find an id, a name or an error',
    enterkeyhint: 'search',
  });
  return h('form.find', { role: 'search', onsubmit }, h('label.search', icon('search'), input));
}

/** @param {Caller} caller */
function identity({ name, role, team }) {
  const rights = name === null ? 'This server has no tokens' : `${role}, ${team ?? 'every team'}`;
  return h(
    'p.identity',
    h('strong.clipped', { title: name }, name ?? 'Anyone'),
    h('span.muted.clipped', { title: rights }, rights),
  );
}

export function connectionBanner() {
  return h(
    'p.banner',
    icon('failures'),
    'The connection to the server is lost, so this page may be out of date. Trying again…',
  );
}
