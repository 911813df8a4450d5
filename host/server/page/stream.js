// A session's events or a terminal's output, each piece once and in order, over as many connections as it takes.
// `EventSource` cannot send a header, and the token goes nowhere else.

import { hasStatus, send } from './client.js';
import { complain, setOffline } from './notices.js';

/** @import { Entry, Printed } from './types.js' */

/** The server sends something every 15 seconds. */
const STALL_MILLIS = 40_000;
const FIRST_WAIT_MILLIS = 500;
const LONGEST_WAIT_MILLIS = 15_000;

/** @typedef {{ '/v1/sessions/{id}/events': Entry, '/v1/terminals/{id}/output': Printed }} Pieces */

/**
 * @template {keyof Pieces} P
 * @param {P} path @param {string} id @param {AbortSignal} signal @param {(entry: Pieces[P]) => void} take
 */
export function follow(path, id, signal, take) {
  let [after, failures, timer] = [0, 0, 0];
  let connection = new AbortController();

  function disconnect() {
    clearTimeout(timer);
    connection.abort();
  }

  /** @param {number} millis */
  function connectIn(millis) {
    clearTimeout(timer);
    timer = setTimeout(connect, millis);
  }

  async function connect() {
    disconnect();
    // A browser gives a server six connections, which hidden tabs must not use up.
    if (document.hidden || signal.aborted) return;
    const own = (connection = new AbortController()).signal;
    connectIn(STALL_MILLIS);
    try {
      const response = await send('get', /** @type {keyof Pieces} */ (path), { id, query: { after }, signal: own });
      setOffline('stream', false);
      for await (const lines of linesOf(response)) {
        if (own.aborted) return;
        failures = 0;
        connectIn(STALL_MILLIS);
        for (const line of lines.filter((line) => line.startsWith('data:'))) {
          /** @type {Pieces[P]} */
          const entry = JSON.parse(line.slice('data:'.length));
          after = entry.number;
          take(entry);
        }
      }
    } catch (error) {
      if (own.aborted) return;
      if (hasStatus(error, 400, 403, 404)) {
        disconnect();
        setOffline('stream', false);
        return complain(error);
      }
      setOffline('stream', true);
    }
    if (!own.aborted) connectIn(Math.min(FIRST_WAIT_MILLIS * 2 ** failures++, LONGEST_WAIT_MILLIS));
  }

  document.addEventListener('visibilitychange', connect, { signal });
  addEventListener('online', connect, { signal });
  signal.addEventListener('abort', () => {
    disconnect();
    setOffline('stream', false);
  });
  void connect();
}

/**
 * For each piece that arrives, the lines that it completes.
 * @param {Response} response
 */
async function* linesOf(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let piece = await reader?.read(); piece && !piece.done; piece = await reader?.read()) {
    const lines = piece.value.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    yield lines;
  }
}
