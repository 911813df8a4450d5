// Requests to the server. Their paths, inputs and outputs are checked against the OpenAPI document.

import { notify, setOffline } from './notices.js';
import { located } from './place.js';
import { setToken, token } from './token.js';

/** @import { Input, Method, Output, Path } from './types.js' */

const PATIENCE_MILLIS = 30_000;
/** What a proxy answers while the server is down. */
const GATEWAY_FAILURES = [502, 503, 504];

export class Problem extends Error {
  /** @param {number} status 0 if no answer came. @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {unknown} error @param {number[]} statuses */
export const hasStatus = (error, ...statuses) => error instanceof Problem && statuses.includes(error.status);

/**
 * The response, if it is a success.
 * @template {Path} P
 * @template {Method<P>} M
 * @param {M} method @param {P} path @param {Input<P, M>} input
 */
export async function send(method, path, { id = '', query, body, signal } = {}) {
  const url = new URL(located(path).replace('{id}', encodeURIComponent(id)), location.origin);
  for (const [name, value] of Object.entries(query ?? {})) {
    if (value !== undefined) url.searchParams.set(name, String(value));
  }
  const sent = token();
  const headers = new Headers(sent ? { authorization: `Bearer ${sent}` } : {});
  if (body) headers.set('content-type', body instanceof Blob ? 'application/octet-stream' : 'application/json');
  const content = body instanceof Blob ? body : JSON.stringify(body);
  const response = await fetch(url, { method, headers, body: content, signal }).catch(() => null);

  const isMachineAway = response?.headers.get('skillcell-machine') === 'offline';
  const isOffline = !response || (GATEWAY_FAILURES.includes(response.status) && !isMachineAway);
  if (signal?.reason?.name !== 'AbortError') setOffline('requests', isOffline);
  if (isOffline) throw new Problem(0, 'The server cannot be reached.');
  if (isMachineAway) throw new Problem(0, 'The machine is offline.');
  if (response.ok) return response;
  if (response.status === 401 && sent && sent === token()) {
    setToken(null);
    notify('This device is no longer paired.', 'bad');
  }
  const problem = await response.json().catch(() => ({}));
  throw new Problem(response.status, problem.error ?? `The server answered ${response.status}.`);
}

/**
 * @template {Path} P
 * @template {Method<P>} M
 * @param {M} method @param {P} path @param {Input<P, M>} input
 * @returns {Promise<Output<P, M>>}
 */
export async function call(method, path, input = {}) {
  const response = await send(method, path, { signal: AbortSignal.timeout(PATIENCE_MILLIS), ...input });
  return /** @type {Output<P, M>} */ (response.status === 204 ? undefined : await response.json());
}
