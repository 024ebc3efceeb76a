// The access token. It lasts as long as the tab, and is never part of a URL.

// Several servers can share an origin, each under a path of its own.
const KEY = `runledger token ${location.pathname}`;

export function savedToken() {
  return sessionStorage.getItem(KEY);
}

/** @param {string | null} token */
export function saveToken(token) {
  if (token) sessionStorage.setItem(KEY, token);
  else sessionStorage.removeItem(KEY);
}
