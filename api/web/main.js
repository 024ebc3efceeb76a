// Starts the dashboard: each change of the URL opens a page.
import { forgetOutcomes } from './core/actions.js';
import { forgetReplies } from './core/api.js';
import { byId } from './core/dom.js';
import { currentRoute } from './core/route.js';
import { loading } from './pages/states.js';
import { refreshNext, show } from './screen.js';

const page = byId('page');

/** @type {Map<number, number>} the scroll position of each entry in the browser's history */
const scrolls = new Map();
let entry = 0;
/** @type {string | null} */
let path = null;

function navigate() {
  scrolls.set(entry, scrollY);
  if (!history.state) history.replaceState(Math.random(), '');
  entry = history.state;

  const { section, id, query } = currentRoute();
  const previousPath = path;
  path = `${section}/${id}/${query.tab}`;
  if (path === previousPath && section !== 'find') return show(); // only its filters changed

  const top = scrolls.get(entry) ?? 0;
  forgetReplies();
  forgetOutcomes();
  page.replaceChildren(loading());
  show(() => {
    /** @type {HTMLElement | null} */
    const start = page.querySelector('[autofocus]') ?? page.querySelector('h1');
    if (previousPath !== null) start?.focus({ preventScroll: true });
    // On a phone, the navigation is a strip that scrolls.
    document.querySelector('nav [aria-current]')?.scrollIntoView({ block: 'nearest' });
    scrollTo(0, top);
  });
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const search = page.querySelector('input[type=search]') ?? document.querySelector('.find input');
  const isTyping = event.target instanceof HTMLInputElement;
  if (event.key === '/' && !isTyping && search instanceof HTMLElement) {
    event.preventDefault();
    search.focus();
  } else if (event.key === 'Escape') {
    closePopovers(null);
  }
}

/** @param {EventTarget | null} spared */
function closePopovers(spared) {
  for (const popover of page.querySelectorAll('.popover[open]'))
    if (!popover.contains(/** @type {Node | null} */ (spared))) popover.removeAttribute('open');
}

history.scrollRestoration = 'manual';
addEventListener('hashchange', navigate);
addEventListener('outdated', refreshNext);
addEventListener('keydown', onKey);
addEventListener('click', (event) => closePopovers(event.target));
navigate();
