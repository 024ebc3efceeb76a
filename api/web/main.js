// Shows the page that the URL names, and keeps it current.
import { ApiError, forgetReplies } from './core/api.js';
import { byId } from './core/dom.js';
import { printable } from './core/format.js';
import { Live } from './core/live.js';
import { patch } from './core/patch.js';
import { currentRoute } from './core/route.js';
import { loadView } from './pages/index.js';
import { errorView, loading, tokenView } from './pages/states.js';
import { connectionBanner, sidebar } from './parts/sidebar.js';

/** @typedef {import('./core/live.js').Connection} Connection */

const page = byId('page');
const live = new Live(refresh, showConnection);

/** @type {Connection} */
let connection = 'connecting';
let latestLoad = 0;
/** The fragment whose page loaded last, and so is worth keeping if the server goes away. */
let loadedHash = /** @type {string | null} */ (null);
/** What is left to do for a new page once it is drawn. */
let onArrival = () => {};
let path = /** @type {string | null} */ (null);

/** @type {Map<number, number>} the scroll position of each entry in the browser's history */
const scrolls = new Map();
let entry = 0;

/** @param {Connection} state */
function showConnection(state) {
  connection = state;
  patch(byId('sidebar'), sidebar(currentRoute(), connection));
  patch(byId('connection'), connection === 'lost' && connectionBanner());
}

async function draw() {
  const load = ++latestLoad;
  const route = currentRoute();
  const outcome = await loadView(route).then(
    (view) => ({ view, error: null }),
    (error) => ({ view: null, error }),
  );
  if (load !== latestLoad) return;

  const status = outcome.error instanceof ApiError ? outcome.error.status : null;
  const isOutage = status === 0 || (status ?? 0) >= 502;
  if (isOutage && connection === 'lost' && loadedHash === location.hash) return;
  if (outcome.error && status === null) console.error(outcome.error);

  const view =
    outcome.view ??
    (status === 401 ? tokenView(refresh) : errorView(outcome.error, route, refresh));
  loadedHash = outcome.view && location.hash;
  document.title = `${printable(view.title)} · runledger`;
  patch(page, view.body);
  page.removeAttribute('aria-busy');
  live.watch(status === 401 ? null : view);
  onArrival();
  onArrival = () => {};
}

function refresh() {
  forgetReplies();
  return draw();
}

function navigate() {
  scrolls.set(entry, scrollY);
  if (!history.state) history.replaceState(Math.random(), '');
  entry = history.state;

  const { section, id } = currentRoute();
  const previousPath = path;
  path = `${section}/${id}`;
  if (path !== previousPath) {
    const top = scrolls.get(entry) ?? 0;
    onArrival = () => {
      /** @type {HTMLElement | null} */
      const start = page.querySelector('[autofocus]') ?? page.querySelector('h1');
      if (previousPath !== null) start?.focus({ preventScroll: true });
      scrollTo(0, top);
    };
    forgetReplies();
    page.replaceChildren(loading());
  }
  page.setAttribute('aria-busy', 'true');
  showConnection(connection);
  draw();
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const search = page.querySelector('input[type=search]');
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
addEventListener('keydown', onKey);
addEventListener('click', (event) => closePopovers(event.target));
navigate();
