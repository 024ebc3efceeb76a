// A Tune experiment: its trials ranked by a metric, their curves, and their settings against it.
import { anyOf, ApiError, apiUrl, get } from '../core/api.js';
import { h } from '../core/dom.js';
import { listHref } from '../core/route.js';
import { overlayCard } from '../curves/overlay.js';
import { bestFirst, resultNames, variedSettings } from '../model/experiments.js';
import { isOpen } from '../model/statuses.js';
import { pageOf } from '../parts/controls.js';
import { countChips } from '../parts/counts.js';
import { pageHeader } from '../parts/frames.js';
import { clusterLink, recordLink } from '../parts/references.js';
import { loadRanking, rankingCard } from './experiment-ranking.js';
import { settingsCard } from './experiment-settings.js';

const SAMPLE_SIZE = 100;
const SETTINGS_PER_PAGE = 6;
const MOST_JOBS = 3;

/**
 * @param {Route} route
 * @returns {Promise<View>}
 */
export async function experimentView({ id: name, query }) {
  const cluster = await clusterOf(name, query.cluster);
  const filters = { cluster: anyOf(cluster), experiment: anyOf(name) };
  /** @type {[Summary, Row[]]} */
  const [byJob, sample] = await Promise.all([
    get(apiUrl('summary/trials', { ...filters, group_by: 'job_id' })),
    loadSample(filters),
  ]);
  const metrics = resultNames(sample);
  const settings = pageOf(variedSettings(sample), SETTINGS_PER_PAGE, 'settings');
  const sort = query.sort ?? (metrics.length ? bestFirst(metrics[0]) : 'id');
  const ranking = await loadRanking(filters, sort, settings.rows);

  const jobs = byJob.groups.flatMap(({ key }) => key ?? []).slice(0, MOST_JOBS);
  const body = [
    pageHeader({
      title: name,
      above: h('a', { href: listHref('trials') }, 'Trials'),
      below: [
        'An experiment on ',
        clusterLink(cluster),
        jobs.map((job) => [', job ', recordLink('jobs', job, cluster)]),
      ],
      actions: countChips('trials', filters, byJob),
    }),
    rankingCard(ranking, metrics),
    await overlayCard('trials', ranking.shown, query, ranking.metric),
    settingsCard(ranking, settings.pager, query),
  ];
  const isGrowing = ranking.shown.some(({ status }) => isOpen(status));
  return { title: name, body, kinds: ['trials'], cluster, isGrowing };
}

/**
 * @param {string} name
 * @param {string | undefined} asked an id, or a name that several clusters may have
 */
async function clusterOf(name, asked) {
  const query = {
    cluster: asked && anyOf(asked),
    experiment: anyOf(name),
    fields: 'cluster',
    limit: 1,
  };
  /** @type {Listing} */
  const {
    items: [newest],
  } = await get(apiUrl('trials', query));
  if (!newest) throw new ApiError(404, `There is no experiment “${name}”.`);
  return newest.cluster;
}

/**
 * Whole configs and results can be large, so their names come from a few trials. Those are from
 * both ends, since a grid changes its outermost setting last.
 * @param {Query} filters
 * @returns {Promise<Row[]>}
 */
async function loadSample(filters) {
  const query = { ...filters, fields: 'config,last_result', limit: SAMPLE_SIZE };
  const first = await get(apiUrl('trials', { ...query, sort: 'id' }));
  const last = first.next && (await get(apiUrl('trials', { ...query, sort: '-id' })));
  return [...first.items, ...(last?.items ?? [])];
}
