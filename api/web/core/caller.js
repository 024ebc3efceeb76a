// Whose token this tab has.
import { apiUrl, get } from './api.js';

/** @type {Caller | null} */
let caller = null;

/** Asks only once, since a token's role and team never change. */
export async function loadCaller() {
  return (caller ??= /** @type {Caller} */ (await get(apiUrl('whoami'))));
}

/** Null until the server has accepted the token. */
export function knownCaller() {
  return caller;
}

export function forgetCaller() {
  caller = null;
}
