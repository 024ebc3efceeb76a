// Draws the page that the URL names, and keeps it current.
import { ApiError, forgetReplies } from './core/api.js';
import { forgetCaller, knownCaller } from './core/caller.js';
import { byId } from './core/dom.js';
import { printable } from './core/format.js';
import { Live } from './core/live.js';
import { patch } from './core/patch.js';
import { currentRoute } from './core/route.js';
import { loadView } from './pages/index.js';
import { errorView, tokenView } from './pages/states.js';
import { withReferences } from './parts/references.js';
import { connectionBanner, sidebar } from './parts/sidebar.js';

const NO_SERVER = [0, 502, 503, 504];

const page = byId('page');
const live = new Live(refresh, (state) => {
  connection = state;
  drawFrame();
});

/** @type {import('./core/live.js').Connection} */
let connection = 'connecting';
let latestLoad = 0;
let underWay = Promise.resolve();
/** A page that has loaded is worth more than an error, so it stays if the server goes away. */
let hasLoaded = false;
let isStale = false;
/** @type {(() => void) | undefined} */
let whenDrawn;

/** @param {() => void} [arrive] called once the page is drawn */
export function show(arrive = whenDrawn) {
  whenDrawn = arrive;
  hasLoaded = false;
  page.setAttribute('aria-busy', 'true');
  drawFrame();
  underWay = load();
}

function refresh() {
  forgetReplies();
  return (underWay = load());
}

/** A load that is under way may be slow, and is drawn first. */
export async function refreshNext() {
  await underWay;
  await refresh();
}

/** @param {Route} route */
async function loadWhole(route) {
  const view = await loadView(route);
  return { ...view, body: await withReferences(view.body) };
}

async function load() {
  const thisLoad = ++latestLoad;
  const { hash } = location;
  const route = currentRoute();
  const [outcome] = await Promise.allSettled([loadWhole(route)]);
  // The URL changes a moment before its event starts the next load.
  if (thisLoad !== latestLoad || hash !== location.hash) return;

  const error = outcome.status === 'rejected' ? outcome.reason : null;
  isStale = hasLoaded && error instanceof ApiError && NO_SERVER.includes(error.status);
  const isLocked = error?.status === 401;
  if (isLocked) forgetCaller();
  drawFrame();
  if (isStale) return;

  hasLoaded = !error;
  if (error && !(error instanceof ApiError)) console.error(error);
  const view =
    outcome.status === 'fulfilled'
      ? outcome.value
      : isLocked
        ? tokenView(refresh)
        : errorView(error, route, refresh);
  draw(view);
  live.watch(isLocked || knownCaller()?.role === 'ingest' ? null : view);
}

/** @param {View} view */
function draw({ title, body }) {
  document.title = `${printable(title)} · runledger`;
  patch(page, body);
  page.removeAttribute('aria-busy');
  whenDrawn?.();
  whenDrawn = undefined;
}

function drawFrame() {
  const state = isStale ? 'lost' : connection;
  patch(byId('sidebar'), sidebar(currentRoute(), state, knownCaller()));
  patch(byId('connection'), state === 'lost' && connectionBanner());
}
