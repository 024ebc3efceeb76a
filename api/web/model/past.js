// The past moment that a list shows, which its URL holds as `at`.

/** The kinds whose lists take it. */
export const WITH_PAST = ['runs', 'attempts', 'workers', 'jobs', 'actors', 'nodes'];

/**
 * Elsewhere, `at` is a place in a log.
 * @param {Route} route
 */
export function momentOf({ section, id, query }) {
  return WITH_PAST.includes(section) && !id ? query.at : undefined;
}

/**
 * As an input of type datetime-local has it. Empty for what is no date, such as `2h`.
 * @param {string} moment
 */
export function localTime(moment) {
  const time = /^\d{4}-/.test(moment) ? new Date(moment) : null;
  if (!time?.getTime()) return '';
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}
