// What a run lost, and where it stalled and saved.
import { duration, whole } from '../core/format.js';
import { stepsDuring } from './curves.js';
import { lifespan } from './phases.js';

/** @typedef {import('./scales.js').Range} Range */

/**
 * An open stretch reaches to the run's present.
 * @param {Row} run
 * @param {Stretch} stretch
 * @returns {Range}
 */
function spanOf(run, { start_time, end_time }) {
  const start = Date.parse(start_time);
  return [start, Math.max(start, end_time ? Date.parse(end_time) : (lifespan(run)?.end ?? start))];
}

/**
 * The steps that each attempt is known to have made, and when.
 * @param {Curve[]} curves
 * @param {Row[]} checkpoints
 */
export function stepsByAttempt(curves, checkpoints) {
  /** @type {Map<string | null, {step: number, time: number}[]>} */
  const known = new Map();
  /** @param {string | null} attempt */
  const of = (attempt) => known.get(attempt) ?? known.set(attempt, []).get(attempt) ?? [];
  for (const { attempt, points } of curves) of(attempt).push(...points);
  for (const { attempt_id, step, time } of checkpoints)
    if (step !== null) of(attempt_id).push({ step, time: Date.parse(time) });
  return known;
}

/**
 * @param {Run} run
 * @param {Row[]} checkpoints
 * @param {ReturnType<typeof stepsByAttempt> | null} steps for an axis of steps; else it is of time
 * @returns {Mark[]}
 */
export function marksOf(run, checkpoints, steps) {
  /** @type {(kind: 'lost' | 'stalled', label: string, stretches: Stretch[] | null) => Mark[]} */
  const shade = (kind, label, stretches) =>
    (stretches ?? []).flatMap((stretch) => {
      const { attempt_id: attempt } = stretch;
      const span = spanOf(run, stretch);
      const range = steps ? stepsDuring(steps.get(attempt) ?? [], span) : span;
      const note = `${label}: ${duration((span[1] - span[0]) / 1000)}`;
      if (range && steps && kind === 'stalled') range[1] = range[0]; // no step is made in a stall
      return range ? [{ kind, attempt, range, title: note, note }] : [];
    });
  /** @type {Mark[]} */
  const saved = checkpoints.flatMap(({ attempt_id: attempt, step, time, path }) => {
    const x = steps ? step : Date.parse(time);
    const title = `Checkpoint${step === null ? '' : ` of step ${whole(step)}`}: ${path}`;
    return Number.isFinite(x) ? [{ kind: 'checkpoint', attempt, range: [x, x], step, title }] : [];
  });
  return [
    ...shade('lost', 'Lost', run.losses),
    ...shade('stalled', 'Stalled', run.stalls),
    ...saved,
  ];
}

/**
 * Of checkpoints that would be drawn over each other, keeps the last.
 * @param {Mark[]} marks
 * @param {Range} range what is in sight
 * @param {number} room how many fit side by side
 */
export function uncrowded(marks, [from, to], room) {
  const inSight = marks.filter(({ range }) => range[1] >= from && range[0] <= to);
  const saved = inSight
    .filter(({ kind }) => kind === 'checkpoint')
    .sort((a, b) => a.range[0] - b.range[0])
    .map((mark) => {
      const slot = Math.floor((room * (mark.range[0] - from)) / (to - from));
      return /** @type {const} */ ([`${mark.attempt} ${slot}`, mark]);
    });
  return [...inSight.filter(({ kind }) => kind !== 'checkpoint'), ...new Map(saved).values()];
}
