// The access token. It lasts as long as the tab, and is never part of a URL.

// Several servers can share an origin, each under a path of its own.
const key = () => `runledger token ${location.pathname}`;

export function savedToken() {
  return sessionStorage.getItem(key());
}

/** Starts afresh, so that nothing which the old token read stays in memory. */
export function changeToken() {
  saveToken(null);
  location.reload();
}

/** @param {string | null} token */
export function saveToken(token) {
  if (token) sessionStorage.setItem(key(), token);
  else sessionStorage.removeItem(key());
}
