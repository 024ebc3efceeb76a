// The spans of whole UTC days that the overview and the failures cover.
import { DAY_MS } from '../core/format.js';

export const PERIODS = [7, 14, 30, 90];
const DEFAULT_PERIOD = 14;

/**
 * The dates of the period that a route asks for, ending today.
 * @param {Route} route
 */
export function datesOf({ query }) {
  const length = PERIODS.find((days) => days === Number(query.days)) ?? DEFAULT_PERIOD;
  const now = Date.now();
  return Array.from({ length }, (_, index) =>
    new Date(now - (length - 1 - index) * DAY_MS).toISOString().slice(0, 10),
  );
}
