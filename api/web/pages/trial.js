// What a trial's page adds: its curves, and the way to its experiment and its job.
import { recordHref } from '../core/route.js';
import { overlayCard } from '../curves/overlay.js';
import { isOpen } from '../model/statuses.js';
import { buttonLink } from '../parts/controls.js';
import { notice } from '../parts/frames.js';
import { ifHeld } from '../parts/references.js';

/**
 * @param {Row} trial
 * @param {Route['query']} query
 * @returns {Promise<import('./record.js').Extras>}
 */
export async function trialExtras(trial, query) {
  const { id, cluster, experiment, job_id: job, status } = trial;
  return {
    isGrowing: isOpen(status),
    actions: [
      experiment &&
        buttonLink('Experiment', recordHref('experiments', { id: experiment, cluster })),
      job &&
        ifHeld('jobs', { id: job, cluster }, () =>
          buttonLink('Job', recordHref('jobs', { id: job, cluster })),
        ),
    ],
    cards: [
      !status && notice('Its status is unknown, since no snapshot of its experiment lists it.'),
      await overlayCard('trials', [{ ...trial, label: id, color: 0 }], query),
    ],
  };
}
