// The bar below the lines: where they are in the whole, and the ways to go elsewhere.
import { h, target } from '../core/dom.js';
import { formats, number, plural } from '../core/format.js';
import { icon } from '../parts/icons.js';
import { isSifted } from './controls.js';

const STEPS = 1000;

/**
 * @typedef {object} Position
 * @property {LogPlan} plan
 * @property {Line | undefined} line the one in the middle
 * @property {'start' | 'end' | false} edge if one is in sight
 * @property {number} count of all the lines, or 0 if only some are known
 * @property {boolean} isLive
 * @property {Child} status
 * @property {(at: string) => void} go
 */

/** @param {Position} position */
export function positionBar(position) {
  const { plan, line, count, isLive, status, go } = position;
  /** @type {(at: string, label: Child, more?: object) => Child} */
  const button = (at, label, more) =>
    h('button.button', { onclick: () => go(at), ...more }, [label]);
  const where = count
    ? plural(count, isSifted(plan) ? 'matching line' : 'line')
    : line &&
      (plan.span?.log
        ? `Line ${number(line.line)} of ${number(plan.span.to)}`
        : formats.dateAndMinute.format(Date.parse(line.time)));
  return h(
    'div.card-foot',
    !plan.spansRuns && button('error', [icon('failures'), 'First error']),
    button('start', 'Start'),
    slider(position),
    button('end', 'End'),
    button(isLive ? 'end' : 'live', 'Follow', { 'aria-pressed': `${isLive}` }),
    h('span.muted.log-where', where),
    h('span.log-status', { role: 'status' }, [status]),
  );
}

/**
 * The scroll bar spans only the lines that are held. This spans them all: by their numbers if they
 * are one log's, and else by time.
 * @param {Position} position
 */
function slider({ plan: { span }, line, edge, go }) {
  if (!span || span.to <= span.from) return null;
  const { log, from, to } = span;
  const now = !line ? from : log ? line.line : Date.parse(line.time);
  const share = edge ? Number(edge === 'end') : (now - from) / (to - from);
  /** @param {Event} event */
  function onchange(event) {
    const step = Number(target(event).value);
    const wanted = Math.round(from + ((to - from) * step) / STEPS);
    if (step === 0 || step === STEPS) go(step ? 'end' : 'start');
    else go(log ? `${log}:${wanted}` : new Date(wanted).toISOString());
  }
  return h('input', {
    type: 'range',
    'aria-label': 'Position',
    max: STEPS,
    value: Math.round(share * STEPS),
    onchange,
  });
}
