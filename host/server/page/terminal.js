// One terminal, drawn by xterm.js. The server keeps its scrollback, so a reload or a lost connection finds it as it was.

import { call } from './client.js';
import { button } from './controls.js';
import { add, h } from './dom.js';
import { complain } from './notices.js';
import { heading } from './parts.js';
import { follow } from './stream.js';

/** What a phone's keyboard lacks. */
const KEYS = { Esc: '\x1b', Tab: '\t', 'Ctrl-C': '\x03', '←': '\x1b[D', '↓': '\x1b[B', '↑': '\x1b[A', '→': '\x1b[C' };

/** @type {Promise<unknown> | undefined} */
let styled;

/** @param {string} id @param {AbortSignal} signal */
export function terminal(id, signal) {
  const [screen, keys] = [h('div', 'screen'), h('div', { class: 'keys', role: 'group', 'aria-label': 'Keys' })];
  async function close() {
    await call('delete', '/v1/terminals/{id}', { id });
  }
  const closing = button('Close', close, { class: 'danger' });
  const onEnd = () => (closing.hidden = keys.hidden = true);
  attach(id, signal, { screen, keys, onEnd }).catch(complain);
  return h('div', 'terminal-view', heading('Terminal', closing), screen, keys);
}

/** @param {string} id @param {AbortSignal} signal @param {{ screen: HTMLElement, keys: HTMLElement, onEnd: () => void }} view */
async function attach(id, signal, { screen, keys, onEnd }) {
  styled ??= new Promise((onload) => add(document.head, h('link', { rel: 'stylesheet', href: '/page/xterm.css', onload })));
  const [{ Terminal }, { FitAddon }] = await Promise.all([import('./xterm.js'), import('./xterm-fit.js'), styled]);
  if (signal.aborted) return;
  const [drawn, fit, ended] = [new Terminal({ fontSize: 13, scrollback: 5000 }), new FitAddon(), new AbortController()];
  const live = AbortSignal.any([signal, ended.signal]);
  drawn.loadAddon(fit);
  drawn.open(screen);

  const sendSize = inTurn(() => call('post', '/v1/terminals/{id}/size', { id, body: { rows: drawn.rows, columns: drawn.cols } }).catch(() => {}));
  const sizing = new ResizeObserver(() => {
    fit.fit();
    if (!live.aborted) sendSize();
  });
  fit.fit();
  sizing.observe(screen);
  signal.addEventListener('abort', () => {
    sizing.disconnect();
    drawn.dispose();
  });

  let [typed, isReplaying] = ['', true];
  const sendTyped = inTurn(() => {
    const text = typed;
    typed = '';
    return call('post', '/v1/terminals/{id}/input', { id, body: { text } });
  });
  drawn.onData((text) => {
    // The scrollback may hold questions to the terminal that were answered long ago.
    if (live.aborted || (isReplaying && text.startsWith('\x1b'))) return;
    typed += text;
    sendTyped();
  });
  const press = (/** @type {string} */ text) => {
    drawn.input(drawn.modes.applicationCursorKeysMode ? text.replace('[', 'O') : text);
    drawn.focus();
  };
  add(keys, Object.entries(KEYS).map(([label, text]) => button(label, () => press(text))));

  follow('/v1/terminals/{id}/output', id, live, ({ data, has_ended }) => {
    drawn.write(Uint8Array.from(atob(data), (byte) => byte.charCodeAt(0)), () => (isReplaying = false));
    if (!has_ended) return;
    ended.abort();
    onEnd();
  });
  drawn.focus();
}

/**
 * Returns a function that has `send` run once more, after any run that is under way. So requests arrive in order.
 * @param {() => Promise<unknown>} send
 */
function inTurn(send) {
  let [last, isDue] = [Promise.resolve(), false];
  return () => {
    if (isDue) return;
    isDue = true;
    last = last.then(async () => {
      isDue = false;
      await send().catch(complain);
    });
  };
}
