// How a line looks: as a row, and whole below the rows.
import { h } from '../core/dom.js';
import { formats, number, printable } from '../core/format.js';
import { hrefWith, recordHref } from '../core/route.js';
import { copyButton } from '../parts/controls.js';
import { isSifted } from './controls.js';
import { lineKey } from './excerpt.js';
import { owner, ownPageHref, rankRanges, ranksOf, speaker } from './origins.js';
import { isMatch } from './pages.js';

export const LONGEST_ROW = 500;
const LEAD = 40; // characters before a match that would be out of sight
const LONGEST_MARKED = 10_000;
const NOTE = String.raw`\[runledger: [^\]]*\]`;

/** @type {Record<string, string | undefined>} */
const TONES = { WARNING: 'stopped', ERROR: 'bad', CRITICAL: 'bad' };

/**
 * The line among all that its process printed, on the page of what it belongs to.
 * @param {Line} line
 * @param {LogPlan} plan
 */
function placeHref(line, plan) {
  if (plan.spansRuns) return ownPageHref(line);
  const at = lineKey(line);
  return hrefWith(isSifted(plan) ? { at, q: null, level: null } : { at });
}

/** @param {string | number | null | undefined} sought */
function literal(sought) {
  return `${sought ?? ''}`.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

/**
 * Marks what was dropped, and the text that is sought. A regex is not run here, where nothing could
 * stop a slow one.
 * @param {string} text
 * @param {LogPlan} plan
 * @returns {Child}
 */
function marked(text, { filters }) {
  const sought = text.length <= LONGEST_MARKED && literal(filters.q);
  const pattern = new RegExp(`(${NOTE})|(${sought || '(?!)'})`, 'i');
  return text
    .split(pattern)
    .map(
      (piece, index) =>
        piece && (index % 3 ? h(index % 3 > 1 ? 'mark' : 'span.gap', piece) : piece),
    );
}

/**
 * Of a long line, the part around what is sought; and any note of what was dropped from the rest.
 * @param {string} text
 * @param {LogPlan} plan
 */
function shortened(text, plan) {
  const found = text.search(new RegExp(literal(plan.filters.q), 'i'));
  const start = found > 2 * LEAD ? found - LEAD : 0;
  if (text.length <= LONGEST_ROW) return [start > 0 && '…', marked(text.slice(start), plan)];
  const shown = text.slice(start, start + LONGEST_ROW);
  const [note] = new RegExp(NOTE).exec(text) ?? [];
  return [
    h('span.tag', `${number(text.length)} characters`),
    ' ',
    note && !shown.includes(note) && [h('span.gap', note), ' '],
    start > 0 && '…',
    marked(shown, plan),
    start + LONGEST_ROW < text.length && '…',
  ];
}

/**
 * Whether the line starts another match's context, or another attempt's lines.
 * @param {Line} line
 * @param {Line | undefined} previous
 * @param {LogPlan} plan
 */
function startsAfresh(line, previous, { filters, spansRuns }) {
  if (!previous) return false;
  if (filters.context) return line.log_id !== previous.log_id || line.line > previous.line + 1;
  return Boolean(spansRuns) && line.run_id !== previous.run_id;
}

/**
 * @param {Line} line
 * @param {Line | undefined} previous
 * @param {LogPlan} plan
 * @param {boolean} isChosen
 */
export function row(line, previous, plan, isChosen) {
  const time = Date.parse(line.time);
  const attempt = plan.attempts.indexOf(line.attempt_id ?? '') + 1;
  const classes = [
    TONES[line.level ?? ''],
    !isMatch(line) && 'context',
    isChosen && 'chosen',
    startsAfresh(line, previous, plan) && 'afresh',
    line.ranks?.length === 1 && 'alone',
  ];
  const link = {
    href: placeHref(line, plan),
    tabindex: -1,
    title: plan.spansRuns ? `${owner(line)}, ${line.time}` : line.time,
  };
  return h(
    `div.log-row.${classes.filter(Boolean).join('.')}`,
    { 'data-key': lineKey(line), 'aria-current': isChosen && 'true' },
    h(
      'a.log-gutter',
      link,
      plan.spansRuns && h('span.log-owner.clipped', owner(line)),
      plan.isOneFile && h('span.log-number', line.line),
      h('span.log-time', (plan.spansRuns ? formats.dateAndMinute : formats.second).format(time)),
      plan.attempts.length > 1 && h('span.log-attempt', attempt ? `#${attempt}` : ''),
      plan.showsRanks && h('span.log-rank', speaker(line)),
    ),
    h('span.log-text', [shortened(line.text, plan)]),
  );
}

/**
 * @param {Line} line
 * @param {LogPlan} plan
 */
export function wholeLine(line, plan) {
  const { log_id, cluster } = line;
  const ranks = ranksOf(line);
  const at = lineKey(line);
  const here = hrefWith({ at });
  const inPlace = placeHref(line, plan);
  const attempt = plan.attempts.indexOf(line.attempt_id ?? '') + 1;
  const facts = [
    formats.full.format(Date.parse(line.time)),
    line.level,
    attempt > 0 && `attempt ${attempt}`,
    ranks.length > 0 && `${ranks.length > 1 ? 'ranks' : 'rank'} ${rankRanges(ranks)}`,
  ];
  return h(
    'div.log-line',
    { role: 'group', 'aria-label': 'Chosen line' },
    h(
      'div.links',
      h('span.muted.clipped', facts.filter(Boolean).join(' · ')),
      inPlace !== here && h('a', { href: inPlace }, 'Show in place'),
      plan.picksRanks &&
        ranks.length === 1 &&
        `${plan.selection.world_rank}` !== `${ranks[0]}` &&
        h('a', { href: hrefWith({ rank: ranks[0], at }) }, `Only rank ${ranks[0]}`),
      !plan.isOneFile &&
        h(
          'a',
          { href: recordHref('logs', { id: log_id, cluster }, { at }) },
          `Line ${number(line.line)} of its file`,
        ),
      copyButton('Copy link', new URL(here, location.href).href),
    ),
    h('pre', { tabindex: 0, 'data-key': at, 'aria-live': 'polite' }, [
      marked(printable(line.text), plan),
    ]),
  );
}
