// What the trials of an experiment can be ranked by, and which of their settings differ.
import { BY_NAME, flattened, inOrderOfInterest, isBetterLow, metricsOf } from './curves.js';

/** What Tune adds to every result, and nobody ranks by. */
const BOOKKEEPING = /^(pid|timestamp|warmup_time|\w+_since_restore)$/;

/** @param {Row[]} trials */
export function resultNames(trials) {
  const names = trials.flatMap((trial) => [...metricsOf(trial, 'last_result').keys()]);
  return inOrderOfInterest(names.filter((name) => !BOOKKEEPING.test(name)));
}

/**
 * The `sort` that puts a metric's best values first, as far as its name tells.
 * @param {string} metric
 */
export function bestFirst(metric) {
  return `${isBetterLow(metric) ? '' : '-'}metric.${metric}`;
}

/**
 * The paths in `config` at which trials have different values, or only some have one.
 * @param {Row[]} trials
 */
export function variedSettings(trials) {
  const configs = trials
    .filter(({ config }) => config)
    .map(({ config }) => new Map(flattened(config, '.')));
  return [...new Set(configs.flatMap((config) => [...config.keys()]))]
    .filter((key) => new Set(configs.map((config) => JSON.stringify(config.get(key)))).size > 1)
    .sort(BY_NAME.compare);
}
