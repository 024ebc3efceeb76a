// Which page a route leads to.
import { ApiError } from '../core/api.js';
import { loadCaller } from '../core/caller.js';
import { FAILURE_LIST } from '../model/failures.js';
import { KINDS } from '../model/kinds.js';
import { compareView } from './compare.js';
import { experimentView } from './experiment.js';
import { failureListView } from './failure-list.js';
import { failuresView } from './failures.js';
import { findView } from './find.js';
import { listView } from './list.js';
import { overviewView } from './overview.js';
import { recordView } from './record.js';
import { runView } from './run.js';
import { searchView } from './search.js';
import { forbiddenView } from './states.js';
import { tokensView } from './tokens.js';
import { usageView } from './usage.js';
import { webhooksView } from './webhooks.js';

/** Those that are not of a kind. */
const PAGES = new Map([
  ['', overviewView],
  ['failures', failuresView],
  ['find', findView],
  ['compare', compareView],
  ['search', searchView],
  ['usage', usageView],
]);

const ADMIN_PAGES = new Map([
  ['tokens', tokensView],
  ['webhooks', webhooksView],
]);

/**
 * @param {Route} route
 * @returns {Promise<View>}
 */
export async function loadView(route) {
  const { section, id } = route;
  const caller = await loadCaller();
  const adminPage = ADMIN_PAGES.get(section);
  if (caller.role === 'ingest' || (adminPage && caller.role !== 'admin'))
    return forbiddenView(caller);
  if (`${section}/${id}` === FAILURE_LIST) return failureListView(route);
  const page = adminPage ?? PAGES.get(section);
  if (page) return page(route, caller);
  if (section === 'experiments')
    return id ? experimentView(route) : listView({ ...route, section: 'trials' });
  if (!Object.hasOwn(KINDS, section)) throw new ApiError(404, `There is no page “${section}”.`);
  if (!id) return listView(route);
  return section === 'runs' ? runView(route) : recordView(route);
}
