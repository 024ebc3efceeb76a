// What the pages of a dataset and of an operator add: the pipeline.
import { ApiError, apiUrl, get, recordPath } from '../core/api.js';
import { h } from '../core/dom.js';
import { card } from '../parts/frames.js';
import { amounts, measureLegend, pipeline } from '../parts/pipeline.js';

const BLOCK_COUNTS = ['progress', 'total'];

/**
 * Null if there is none: an operator can be heard of before its dataset.
 * @param {string} id
 * @param {string} cluster
 * @returns {Promise<Dataset | null>}
 */
export function loadDataset(id, cluster) {
  return get(apiUrl(recordPath('datasets', id), { cluster })).catch((error) => {
    if (error instanceof ApiError && error.status === 404) return null;
    throw error;
  });
}

/**
 * @param {Dataset} dataset
 * @param {string} [operatorId]
 */
function pipelineCard(dataset, operatorId) {
  return card(
    {
      title: 'Pipeline',
      note: h('span.amounts', amounts(dataset)),
      actions: measureLegend([dataset]),
    },
    pipeline(dataset, operatorId),
  );
}

/**
 * @param {Row} dataset
 * @returns {Promise<import('./record.js').Extras>}
 */
export async function datasetExtras(dataset) {
  return {
    kinds: ['operators', 'tasks'],
    fields: ['operators', 'operator_panels', ...BLOCK_COUNTS],
    cards: pipelineCard(/** @type {Dataset} */ (dataset)),
  };
}

/**
 * @param {Row} operator
 * @returns {Promise<import('./record.js').Extras>}
 */
export async function operatorExtras({ id, cluster, dataset_id }) {
  const dataset = dataset_id && (await loadDataset(dataset_id, cluster));
  return {
    kinds: ['datasets', 'tasks'],
    fields: dataset ? ['inputs', 'tasks', ...BLOCK_COUNTS] : [],
    cards: dataset && pipelineCard(dataset, id),
  };
}
