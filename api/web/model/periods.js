// The spans of whole UTC days that the overview, the failures and the usage cover.
import { DAY_MS, formats } from '../core/format.js';

export const PERIODS = [7, 14, 30, 90];
const DEFAULT_PERIOD = 14;

const MONTHS_OFFERED = 13;

/** @param {number} time */
function dateOf(time) {
  return new Date(time).toISOString().slice(0, 10);
}

/**
 * The dates of the period that a route asks for: a month, or some days that end today.
 * @param {Pick<Route, 'query'>} route
 */
export function datesOf({ query: { days, month = '' } }) {
  if (/^2\d{3}-(0[1-9]|1[0-2])$/.test(month))
    return Array.from({ length: 31 }, (_, index) =>
      dateOf(Date.parse(month) + index * DAY_MS),
    ).filter((date) => date.startsWith(month));
  const length = PERIODS.find((each) => each === Number(days)) ?? DEFAULT_PERIOD;
  const now = Date.now();
  return Array.from({ length }, (_, index) => dateOf(now - (length - 1 - index) * DAY_MS));
}

/**
 * The filters for the records that started on these dates.
 * @param {string[]} dates
 */
export function startedIn(dates) {
  return { 'start_time.gte': dates[0], 'start_time.lte': `${dates.at(-1)}T23:59:59.999999999Z` };
}

/** @returns {[month: string, name: string][]} */
export function recentMonths() {
  const now = new Date();
  return Array.from({ length: MONTHS_OFFERED }, (_, ago) => {
    const first = Date.UTC(now.getUTCFullYear(), now.getUTCMonth() - ago);
    return [dateOf(first).slice(0, 7), formats.utcMonth.format(first)];
  });
}
