// A view's whole state is in the URL's fragment: #/SECTION/ID?QUERY.

/** @returns {Route} */
export function currentRoute() {
  const [, section = '', id = '', search = ''] =
    /^#\/([^/?]*)\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  /** @type {Record<string, string>} */
  const query = Object.create(null);
  for (const [name, value] of new URLSearchParams(search))
    query[name] = name in query ? `${query[name]},${value}` : value;
  return { section, id: decode(id), query };
}

/** @param {string} text */
function decode(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text; // typed by hand, with a bare %
  }
}

/**
 * Leaves out null values, and keeps commas, colons and slashes readable.
 * @param {Query} query
 */
export function queryString(query) {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query))
    if (value != null) search.set(name, `${value}`);
  const text = `${search}`.replace(/%(2C|3A|2F)/g, decodeURIComponent);
  return text && `?${text}`;
}

/**
 * @param {string} section
 * @param {Query} query
 */
export function listHref(section, query = {}) {
  return `#/${section}${queryString(query)}`;
}

/**
 * @param {string} kind
 * @param {{id: string, cluster?: string}} record
 * @param {Query} query
 */
export function recordHref(kind, { id, cluster }, query = {}) {
  const within = kind === 'clusters' ? null : cluster;
  return `#/${kind}/${encodeURIComponent(id)}${queryString({ cluster: within, ...query })}`;
}

/**
 * This view with some parameters changed, from its first page.
 * @param {Query} changes null removes a parameter
 */
export function hrefWith(changes) {
  const { section, id, query } = currentRoute();
  const path = id ? `${section}/${encodeURIComponent(id)}` : section;
  return listHref(path, {
    ...query,
    after: null,
    skip: null,
    page: null,
    points: null,
    ...changes,
  });
}
