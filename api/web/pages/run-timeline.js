// A run's attempts and curves on one axis, with what it saved and what it lost.
import { anyOf, apiUrl, get } from '../core/api.js';
import { h } from '../core/dom.js';
import { formats, whole } from '../core/format.js';
import { hrefWith } from '../core/route.js';
import { chart, valueSummary } from '../curves/chart.js';
import { csvUrl, loadCurves, loadMetrics } from '../curves/series.js';
import { pointTable } from '../curves/table.js';
import { chartToolbar } from '../curves/toolbar.js';
import { MOST_COMPARED } from '../model/choices.js';
import { lifespan } from '../model/phases.js';
import { marksOf, stepsByAttempt, uncrowded } from '../model/progress.js';
import { extent } from '../model/scales.js';
import { makeAxis, onAxis } from '../parts/axis.js';
import { legend } from '../parts/bars.js';
import { card } from '../parts/frames.js';
import { lane, overTime, phaseLegend } from '../parts/timeline.js';

const MOST_LANES = 10;
const MOST_CHECKPOINTS = 1000;
const CHECKPOINTS_ACROSS = 60;

/** @type {[Mark['kind'], string][]} */
const MARK_NAMES = [
  ['checkpoint', 'Checkpoint'],
  ['lost', 'Lost'],
  ['stalled', 'Stalled'],
];

/**
 * @param {Run} run
 * @param {string | null} id
 */
export function attemptName({ attempts }, id) {
  const index = attempts.findIndex((attempt) => attempt.id === id);
  return index < 0 ? 'Run' : `Attempt ${index + 1}`;
}

/** @param {Attempt} attempt */
export function attemptHref({ id }) {
  return hrefWith({ attempt: id, node: null });
}

/**
 * @param {Run} run
 * @param {string | null} id
 */
function attemptColor({ attempts }, id) {
  return (
    Math.max(
      attempts.findIndex((attempt) => attempt.id === id),
      0,
    ) % MOST_COMPARED
  );
}

/**
 * @param {Run} run
 * @returns {Promise<Row[]>}
 */
async function loadCheckpoints({ id, cluster, last_checkpoint }) {
  if (!last_checkpoint) return [];
  const fields = 'attempt_id,path,step,time';
  const query = { cluster: anyOf(cluster), run_id: anyOf(id), fields, limit: MOST_CHECKPOINTS };
  return (await get(apiUrl('checkpoints', query))).items;
}

/**
 * Nothing, if the run has no time.
 * @param {Run} run
 * @param {Attempt | undefined} chosen
 * @param {Route['query']} query
 */
export async function runTimeline(run, chosen, query) {
  const [metrics, checkpoints] = await Promise.all([
    loadMetrics('runs', run.last_progress_time ? [run] : [], query),
    loadCheckpoints(run),
  ]);
  /** @param {string | null} id */
  const style = (id) => ({ label: attemptName(run, id), color: attemptColor(run, id) });
  /** @type {import('../curves/series.js').Source[]} */
  const sources = [{ kind: 'runs', record: run, origin: 0, style }];
  const isByStep = query.x === 'step' && metrics.chosen.length > 0;
  const coarse = await loadCurves(sources, metrics.chosen, isByStep);
  const steps = isByStep ? stepsByAttempt(coarse, checkpoints) : null;

  const places = steps
    ? [...steps.values()].flat().map(({ step }) => step)
    : [
        ...[run, ...run.attempts].flatMap((record) => Object.values(lifespan(record) ?? {})),
        ...coarse.flatMap(({ points }) => points.map(({ x }) => x)),
      ];
  const range = extent(places) ?? (metrics.names.length ? [0, 1] : null);
  if (!range) return null;
  const axis = makeAxis(isByStep ? 'step' : 'time', range, query.zoom);
  const curves = axis.zoom
    ? await loadCurves(sources, metrics.chosen, isByStep, axis.zoom)
    : coarse;
  const marks = uncrowded(marksOf(run, checkpoints, steps), axis.range, CHECKPOINTS_ACROSS);

  const attempts = shownAttempts(run, chosen, query);
  /** @param {Row} record */
  const barsOf = (record) =>
    steps
      ? overSteps(record === run ? [...steps.values()].flat() : (steps.get(record.id) ?? []))
      : overTime(record);
  const lanes = [
    {
      label: 'Run',
      record: run,
      ...barsOf(run),
      marks: marks.filter(({ attempt }) => !attempts.some(({ id }) => id === attempt)),
    },
    ...attempts.map((attempt) => ({
      label: attemptName(run, attempt.id),
      record: attempt,
      ...barsOf(attempt),
      marks: marks.filter((mark) => mark.attempt === attempt.id),
      color: curves.length && run.attempts.length > 1 ? attemptColor(run, attempt.id) : undefined,
      href: attemptHref(attempt),
      isCurrent: run.attempts.length > 1 && attempt === chosen,
    })),
  ];
  const isTable = query.view === 'table' && metrics.chosen.length > 0;
  const charts = (isTable ? [] : metrics.chosen).map((name) => {
    const own = curves.filter((curve) => curve.name === name);
    const summary = valueSummary(own, axis);
    return chart(name, own, axis, { isLog: query.scale === 'log', marks, summary });
  });
  const url = csvUrl('runs', [run], metrics.chosen);
  return card(
    {
      title: 'Timeline',
      note: isByStep ? 'by step' : `from ${formats.full.format(axis.range[0])}`,
      actions: legend([...(isByStep ? [] : phaseLegend([run, ...attempts])), ...markLegend(marks)]),
    },
    metrics.names.length > 0 && chartToolbar(metrics, axis, query),
    onAxis(
      axis,
      lanes.map((each) => lane(each, axis)),
      charts,
    ),
    isTable && pointTable(curves, metrics.chosen, axis, { whose: 'Attempt', csvUrl: url }),
    attempts.length < run.attempts.length &&
      h(
        'p.card-foot',
        h('a', { href: hrefWith({ attempts: 'all' }) }, `Show all ${run.attempts.length} attempts`),
      ),
  );
}

/**
 * A run in a restart loop shows only its last attempts, so that its curves stay in sight.
 * @param {Run} run
 * @param {Attempt | undefined} chosen
 * @param {Route['query']} query
 */
function shownAttempts({ attempts }, chosen, query) {
  return attempts.filter(
    (attempt, index) =>
      query.attempts === 'all' || attempt === chosen || index >= attempts.length - MOST_LANES,
  );
}

/**
 * @param {{step: number}[]} known
 * @returns {Pick<import('../parts/timeline.js').Lane, 'bars' | 'end'>}
 */
function overSteps(known) {
  const range = extent(known.map(({ step }) => step));
  if (!range) return { bars: [] };
  const text = `Steps ${range.map(whole).join(' to ')}`;
  return { bars: [{ range, style: 'active', text, title: text }], end: range[1] };
}

/**
 * @param {Mark[]} marks
 * @returns {[label: string, style: string][]}
 */
function markLegend(marks) {
  return MARK_NAMES.filter(([kind]) => marks.some((mark) => mark.kind === kind)).map(
    ([kind, name]) => [name, kind],
  );
}
