// Signing in to a hub with OpenID Connect.

import { call } from './client.js';
import { setToken } from './token.js';

const KEY = 'skillcell-sign-in';

/** @param {string} name The device's. */
export async function beginSignIn(name) {
  const { url, state, verifier } = await call('post', '/hub/sign-in');
  sessionStorage.setItem(KEY, JSON.stringify({ state, verifier, name }));
  location.assign(url);
}

/** Finishes a sign-in, if the provider has just sent the browser back. */
export async function finishSignIn() {
  const answer = new URLSearchParams(location.search);
  if (!answer.has('state')) return;
  history.replaceState(null, '', '/');
  const { state, verifier, name } = JSON.parse(sessionStorage.getItem(KEY) ?? '{}');
  sessionStorage.removeItem(KEY);
  // Otherwise a link could sign this browser in as somebody else.
  if (answer.get('state') !== state) throw new Error('That sign-in was not begun in this tab. Try again.');
  const code = answer.get('code');
  if (!code) throw new Error(`The provider refused the sign-in: ${answer.get('error')}`);
  setToken((await call('post', '/hub/sign-in/finish', { body: { code, verifier, name } })).token);
}
