// One record of any kind but a run.
import { anyOf, apiUrl, get, recordPath } from '../core/api.js';
import { h } from '../core/dom.js';
import { shortId } from '../core/format.js';
import { listHref } from '../core/route.js';
import { KINDS, kindTitle } from '../model/kinds.js';
import { buttonLink, curlButton } from '../parts/controls.js';
import { failureCard, inferenceNotice } from '../parts/diagnosis.js';
import { fieldLabel, fieldValue, isBlank, isBulky } from '../parts/fields.js';
import { card, factList, pageHeader } from '../parts/frames.js';
import { timelineCard } from '../parts/timeline.js';
import { statusBadge } from '../parts/values.js';
import { clusterExtras } from './cluster.js';
import { datasetExtras, operatorExtras } from './dataset.js';
import { jobExtras } from './job.js';
import { logsCard, tabs } from './logs.js';
import { trialExtras } from './trial.js';

/**
 * What one kind's page has beyond the others'.
 * @typedef {{cards?: Child, actions?: Child, lost?: Child, fields?: string[], kinds?: string[], isGrowing?: boolean}} Extras
 *   `fields` are those that it takes care of, and `kinds` those that it shows
 */

/** @type {Record<string, ((record: Row, query: Route['query']) => Promise<Extras>) | undefined>} */
const EXTRAS = {
  clusters: clusterExtras,
  datasets: datasetExtras,
  jobs: jobExtras,
  operators: operatorExtras,
  trials: trialExtras,
};

const SHOWN_ELSEWHERE = [
  'status',
  'inferred',
  'timeline',
  'worker_count',
  'failure',
  'failure_cause',
  'failure_signature',
  'failure_category',
  'failure_blame',
  'seen_before',
];

/**
 * @param {Route} route
 * @returns {Promise<View>}
 */
export async function recordView({ section, id, query }) {
  const kind = KINDS[section];
  const url = apiUrl(recordPath(section, id), {
    cluster: query.cluster,
    workers: section === 'attempts' ? 'false' : null,
  });
  /** @type {Row} */
  const record = await get(url);
  const tabBar = tabs(section, record, query);
  const isLogsTab = tabBar && query.tab === 'logs';
  const extras = (!isLogsTab && (await EXTRAS[section]?.(record, query))) || {};

  const title = kind.name?.(record) || shortId(record.id);
  const hidden = [
    ...SHOWN_ELSEWHERE,
    ...(extras.fields ?? []),
    ...(record.failure ? ['message', 'status_detail'] : []),
  ];
  const fields = Object.keys(record).filter(
    (name) => !hidden.includes(name) && !isBlank(record[name]),
  );
  const bulky = fields.filter((name) => isBulky(record[name]));
  const brief = fields.filter((name) => !bulky.includes(name));
  /** @param {string} name */
  const fieldCard = (name) => card({ title: fieldLabel(name) }, fieldValue(record, name));
  const summary = [
    !isLogsTab && (await failureCard(section, record, { lost: extras.lost })),
    inferenceNotice(record),
    !kind.uncounted && timelineCard(record),
    bulky.filter((name) => typeof record[name] === 'string').map(fieldCard),
    extras.cards,
    card(
      { title: 'Details' },
      h('div.paired', factList(brief.map((name) => [fieldLabel(name), fieldValue(record, name)]))),
    ),
    h(
      'div.columns.ragged',
      bulky.filter((name) => typeof record[name] !== 'string').map(fieldCard),
    ),
  ];
  const body = [
    pageHeader({
      title,
      above: h('a', { href: listHref(section) }, kindTitle(section)),
      beside: !['logs', 'checkpoints'].includes(section) && statusBadge(record),
      actions: [
        kind.referrers?.map((referrer) => referrersLink(record, referrer)),
        extras.actions,
        curlButton(url),
      ],
    }),
    tabBar,
    (isLogsTab || section === 'logs') && (await logsCard(section, record, query)),
    !isLogsTab && summary,
  ];
  const kinds = kind.uncounted ? [] : [section, ...(extras.kinds ?? [])];
  return { title, body, kinds, cluster: record.cluster, isGrowing: extras.isGrowing };
}

/**
 * @param {Row} record
 * @param {[kind: string, field: string]} referrer
 */
function referrersLink({ id, cluster }, [kind, field]) {
  const label = field === 'failure_node_id' ? 'Failed attempts' : kindTitle(kind);
  return buttonLink(label, listHref(kind, { cluster: anyOf(cluster), [field]: anyOf(id) }));
}
