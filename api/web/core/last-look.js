// When the reader last looked at the overview. This browser remembers it.
import { DAY_MS } from './format.js';

const VISIT_MS = 3_600_000; // looks that are closer together are one visit

const key = () => `runledger looked ${location.pathname}`;

/** A page that only refreshes itself, perhaps all night, is not being looked at. */
let hasArrived = true;
addEventListener('hashchange', () => (hasArrived = true));

/** @param {number} since */
function save(since) {
  localStorage.setItem(key(), `${since} ${Date.now()}`);
}

/** The end of the visit before this one; a day ago, if this is the first. */
export function lastLook() {
  const saved = localStorage.getItem(key())?.split(' ').map(Number) ?? [];
  const [before, latest] = saved[0] > 0 && saved[1] > 0 ? saved : [0, Date.now() - DAY_MS];
  const isNewVisit = !before || (hasArrived && Date.now() - latest > VISIT_MS);
  const since = isNewVisit ? latest : before;
  if (hasArrived) save(since);
  hasArrived = false;
  return new Date(since).toISOString();
}

export async function markAsSeen() {
  save(Date.now());
}
