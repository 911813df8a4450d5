// The box that steers a running task, or starts the next.

import { call } from './client.js';
import { form, messageBox } from './controls.js';
import { h } from './dom.js';
import { keepDraft } from './drafts.js';
import { MODES } from './modes.js';

/** @import { Mode } from './types.js' */

/** @type {Map<string, ReturnType<typeof makeComposer>>} Each is kept whole, so no text is parted from its mode. */
const composers = new Map();

/** @param {string} id @param {() => void} onSent */
export function composer(id, onSent) {
  const own = composers.get(id) ?? makeComposer(id);
  composers.set(id, own);
  own.onSent = onSent;
  return own;
}

/** @param {string} id */
function makeComposer(id) {
  const { box, clear } = messageBox({ name: 'text', rows: 1, 'aria-label': 'Message' });
  const modes = h(
    'select',
    { 'aria-label': 'Mode' },
    Object.keys(MODES).map((name) => h('option', {}, name)),
  );
  /** @type {Mode | undefined} Unless one is chosen, the server keeps the last. */
  let chosen;
  // Only a mode that was chosen has a name, and so is part of the draft.
  modes.addEventListener('input', () => {
    chosen = /** @type {Mode} */ (modes.value);
    modes.name = 'mode';
  });

  async function say() {
    const text = box.value;
    // If a task has started meanwhile in another mode than the chosen one, the server refuses the message.
    await call('post', '/v1/sessions/{id}/messages', { id, body: { text, mode: chosen, request_id: kept.requestId() } });
    chosen = undefined;
    modes.removeAttribute('name');
    clear(text);
    kept.drop(Boolean(box.value));
    own.onSent();
  }

  const own = {
    element: form('composer', say, box, modes, h('button', 'primary', 'Send')),
    onSent() {},
    /** @param {boolean} isRunning */
    setRunning(isRunning) {
      box.placeholder = isRunning ? 'Steer the task…' : 'Next task…';
      modes.hidden = isRunning && !chosen;
    },
    /** @param {Mode} mode */
    setLastMode(mode) {
      modes.value = chosen ?? mode;
    },
  };
  const kept = keepDraft(own.element, `message ${id}`);
  chosen = /** @type {Mode | undefined} */ (kept.values.mode);
  return own;
}
