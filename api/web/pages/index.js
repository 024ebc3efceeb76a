// Which page a route leads to.
import { ApiError } from '../core/api.js';
import { KINDS } from '../model/kinds.js';
import { compareView } from './compare.js';
import { experimentView } from './experiment.js';
import { failuresView } from './failures.js';
import { listView } from './list.js';
import { overviewView } from './overview.js';
import { recordView } from './record.js';
import { runView } from './run.js';
import { searchView } from './search.js';

/**
 * @param {Route} route
 * @returns {Promise<View>}
 */
export async function loadView(route) {
  const { section, id } = route;
  if (!section) return overviewView(route);
  if (section === 'failures') return failuresView(route);
  if (section === 'compare') return compareView(route);
  if (section === 'search') return searchView(route);
  if (section === 'experiments')
    return id ? experimentView(route) : listView({ ...route, section: 'trials' });
  if (!Object.hasOwn(KINDS, section)) throw new ApiError(404, `There is no page “${section}”.`);
  if (!id) return listView(route);
  return section === 'runs' ? runView(route) : recordView(route);
}
