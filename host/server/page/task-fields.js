// The fields that a new task and a new schedule share: the text, the mode and the folder.

import { field, messageBox } from './controls.js';
import { h } from './dom.js';
import { MODES } from './modes.js';

/** @import { About, Mode } from './types.js' */

/** @param {About} server */
export function taskFields(server) {
  const { box, clear } = messageBox({ name: 'text', rows: 4, placeholder: 'What should be done?' });
  // If a draft's workspace is no longer served, none is chosen, and the form cannot be sent until one is.
  const root = h(
    'select',
    { name: 'root', required: true },
    server.workspaces.map((path) => h('option', { value: path }, path)),
  );
  const below = h('input', { name: 'below', autocapitalize: 'off', spellcheck: 'false' });
  const allowed = Object.entries(MODES).slice(0, Object.keys(MODES).indexOf(server.max_mode) + 1);
  const radios = allowed.map(([value]) => h('input', { type: 'radio', name: 'mode', value, checked: value === server.mode }));
  const modes = allowed.map(([name, meaning], index) =>
    h('label', {}, radios[index], h('strong', {}, name), ' ', h('span', 'muted small', meaning)),
  );
  return {
    box,
    clear,
    text: [!server.model && h('p', 'callout warn', 'The server has no model. Start it with --model.'), field('Task', box)],
    settings: [
      h('fieldset', {}, h('legend', {}, 'Mode'), h('div', 'choices', modes)),
      field('Workspace', root),
      field('Folder in it (optional)', below),
    ],
    chosen: () => ({
      mode: /** @type {Mode | undefined} */ (radios.find((radio) => radio.checked)?.value),
      workspace: [root.value, below.value.trim()].filter(Boolean).join('/'),
    }),
  };
}
