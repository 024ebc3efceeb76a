// A search of all that was printed, in every run.
import { apiUrl, get } from '../core/api.js';
import { h } from '../core/dom.js';
import { isSifted, lineFilters, searchControls, viewPicker } from '../logs/controls.js';
import { logViewer } from '../logs/viewer.js';
import { curlButton, downloadButton } from '../parts/controls.js';
import { clusterAndTime, clusterChoices } from '../parts/filters.js';
import { emptyNote, pageHeader } from '../parts/frames.js';

/**
 * @param {Route} route
 * @returns {Promise<View>}
 */
export async function searchView({ query }) {
  const title = 'Search logs';
  /** @type {[Row[], Listing]} */
  const [clusters, logs] = await Promise.all([
    clusterChoices(),
    get(apiUrl('logs', { fields: 'id', limit: 1 })),
  ]);
  const collapses = query.collapse !== 'false';
  const selection = { cluster: query.cluster, since: query.since };
  const filters = lineFilters(query, collapses);
  const url = apiUrl('lines', { ...selection, ...filters, format: 'text' });
  const isAsked = isSifted({ filters });
  const plan = { selection, filters, attempts: [], showsRanks: true, spansRuns: true };
  const body = [
    pageHeader({
      title,
      below: 'What every run and job printed. The newest lines are at the end.',
    }),
    h(
      'section.card.logs',
      { 'aria-label': 'Logs' },
      h(
        'div.toolbar',
        searchControls('Search all logs', query, collapses),
        h('div.toolbar-break'),
        clusterAndTime(clusters),
        viewPicker(collapses),
        isAsked && h('div.actions', downloadButton('Download', url, 'search.log'), curlButton(url)),
      ),
      !logs.items.length
        ? emptyNote(
            'No logs yet',
            'They come with --follow, collect, --poll and import, or from runledger run.',
          )
        : isAsked
          ? logViewer(plan, query.at ?? 'end')
          : emptyNote('Type what to look for', 'Such as “out of memory”, “NCCL” or a host’s name.'),
    ),
  ];
  return { title, body, kinds: [] };
}
