// Reads the series of runs or trials, as curves on an axis.
import { anyOf, apiUrl, get } from '../core/api.js';
import { MOST_METRICS, splitList } from '../model/choices.js';
import { inOrderOfInterest, placePoints, usualMetrics } from '../model/curves.js';

const MOST_POINTS = 600; // of an attempt; about one for each pixel
const LEAST_POINTS = 20;
const POINTS_OF_RUN = 3000; // which its attempts share
const USUAL_CHARTS = 3;

/** @typedef {'runs' | 'trials'} Reporters */
const ID_PARAMETERS = { runs: 'run_id', trials: 'trial_id' };

/**
 * @typedef {object} Source a record whose curves are drawn
 * @property {Reporters} kind
 * @property {Row} record
 * @property {number} origin the time that is 0 on a time axis
 * @property {(attempt: string | null) => {label: string, color: number}} style
 */

/**
 * @param {Reporters} kind
 * @param {Row[]} records
 * @param {Query} query
 */
function seriesUrl(kind, records, query) {
  return apiUrl('series', {
    cluster: anyOf(...new Set(records.map(({ cluster }) => cluster))),
    [ID_PARAMETERS[kind]]: anyOf(...records.map(({ id }) => id)),
    ...query,
  });
}

/**
 * @param {Reporters} kind
 * @param {Row} record
 * @param {Query} query
 * @returns {Promise<Series[]>}
 */
async function read(kind, record, query) {
  return (await get(seriesUrl(kind, [record], query))).items;
}

/**
 * The names of these records' metrics, and those to draw.
 * @param {Reporters} kind
 * @param {Row[]} records
 * @param {Route['query']} query
 * @param {string} [favorite] is drawn alone, until the URL chooses
 */
export async function loadMetrics(kind, records, query, favorite) {
  const series = await Promise.all(records.map((record) => read(kind, record, { points: 0 })));
  const names = inOrderOfInterest(series.flat().map(({ name }) => name));
  const usual =
    favorite && names.includes(favorite) ? [favorite] : usualMetrics(names, USUAL_CHARTS);
  const chosen = query.metric === undefined ? usual : splitList(query.metric);
  return { names, chosen: names.length ? chosen.slice(0, MOST_METRICS) : [] };
}

/**
 * A curve for each attempt and metric.
 * @param {Source[]} sources
 * @param {string[]} metrics
 * @param {boolean} isByStep
 * @param {import('../model/scales.js').Range | null} zoom
 */
export async function loadCurves(sources, metrics, isByStep, zoom = null) {
  if (!metrics.length) return [];
  const curves = sources.map((source) => curvesOf(source, anyOf(...metrics), isByStep, zoom));
  return (await Promise.all(curves)).flat();
}

/**
 * Those that were thinned are read again within `zoom`.
 * @param {Source} source
 * @param {string} names
 * @param {boolean} isByStep
 * @param {import('../model/scales.js').Range | null} zoom
 * @returns {Promise<Curve[]>}
 */
async function curvesOf({ kind, record, origin, style }, names, isByStep, zoom) {
  /** @type {(attempts: number, part?: Query) => Promise<Curve[]>} */
  const load = async (attempts, part) => {
    const share = Math.max(Math.round(POINTS_OF_RUN / attempts), LEAST_POINTS);
    const series = await read(kind, record, {
      name: names,
      points: Math.min(share, MOST_POINTS),
      ...part,
    });
    return series.map(({ name, attempt_id: attempt, count, points }) => ({
      ...style(attempt),
      name,
      attempt,
      isThinned: points.length < count,
      points: placePoints(points, ({ step, time }) => (isByStep ? step : time - origin)),
    }));
  };
  const coarse = await load((record.restarts ?? 0) + 1);
  if (!zoom) return coarse;
  const thinned = coarse.filter(
    ({ isThinned, points }) =>
      isThinned && points[0].x <= zoom[1] && points[points.length - 1].x >= zoom[0],
  );
  if (!thinned.length) return coarse;
  const attempts = new Set(thinned.map(({ attempt }) => attempt)).size;
  const finer = await load(attempts, bounds(zoom, isByStep, origin));
  return coarse.flatMap((curve) =>
    thinned.includes(curve)
      ? finer.filter(({ name, attempt }) => name === curve.name && attempt === curve.attempt)
      : curve,
  );
}

/**
 * @param {import('../model/scales.js').Range} range
 * @param {boolean} isByStep
 * @param {number} origin
 */
function bounds([from, to], isByStep, origin) {
  if (isByStep) return { from_step: Math.floor(from), to_step: Math.ceil(to) };
  return {
    since: new Date(origin + from).toISOString(),
    until: new Date(origin + to + 1).toISOString(), // the server's times are finer
  };
}

/**
 * Every point of some metrics.
 * @param {Reporters} kind
 * @param {Row[]} records
 * @param {string[]} metrics
 */
export function csvUrl(kind, records, metrics) {
  return seriesUrl(kind, records, { name: anyOf(...metrics), format: 'csv' });
}
