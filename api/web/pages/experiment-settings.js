// Each setting that an experiment varied, against the metric that its trials are ranked by.
import { h } from '../core/dom.js';
import { number, plural } from '../core/format.js';
import { recordHref } from '../core/route.js';
import { scatter } from '../curves/scatter.js';
import { toggle } from '../curves/toolbar.js';
import { valueScale } from '../model/scales.js';
import { toneOf } from '../model/statuses.js';
import { legend } from '../parts/bars.js';
import { card } from '../parts/frames.js';

/** From the top down, and under the trials of the ranking's page. */
const LAYERS = ['bad', 'over'];

/**
 * Null if there is nothing to set against each other.
 * @param {import('./experiment-ranking.js').Ranking} ranking
 * @param {Child} pager of the settings
 * @param {Route['query']} query
 */
export function settingsCard({ metric, settings, trials, shown }, pager, query) {
  if (!metric || !settings.length) return null;
  const results = trials.map((trial) => Number(trial[`metric.${metric}`] ?? NaN));
  const scale = valueScale(results, query.scale === 'log');
  const colors = new Map(shown.map(({ id, color }) => [id, color]));
  const dots = trials
    .map((trial, index) => ({
      trial,
      label: trial.id,
      href: recordHref('trials', trial),
      result: results[index],
      style: colors.has(trial.id) ? `ranked.color-${colors.get(trial.id)}` : crowdStyle(trial),
    }))
    .filter(({ result }) => Number.isFinite(scale.share(result)))
    .sort((a, b) => LAYERS.indexOf(a.style) - LAYERS.indexOf(b.style));
  /** @type {[label: string, style: string][]} */
  const crowds = [
    ['Other trials', 'over'],
    ['Other trials that failed', 'bad'],
  ];
  /** @param {string} key */
  const plot = (key) =>
    scatter(
      key,
      metric,
      dots.map((dot) => ({ ...dot, setting: dot.trial[`config.${key}`] })),
      scale,
    );
  return card(
    {
      title: 'Config against result',
      note:
        dots.length < trials.length
          ? `${metric}, which can be drawn for ${number(dots.length)} of ${plural(trials.length, 'trial')}`
          : metric,
      actions: [
        legend(crowds.filter(([, style]) => dots.some((dot) => dot.style === style))),
        h('div.segments', toggle('Log scale', 'scale', 'log', query)),
      ],
    },
    h('div.scatters', settings.map(plot)),
    pager,
  );
}

/** @param {Row} trial */
function crowdStyle({ status }) {
  return toneOf(status) === 'bad' ? 'bad' : 'over';
}
