// Takes back a session's changes to files, and says before and after what that leaves.

import { call } from './client.js';
import { ask } from './dialog.js';
import { h } from './dom.js';
import { longList } from './parts.js';
import { described, oneLine } from './text.js';

/** @import { Lasting, SessionInfo } from './types.js' */

/** @param {SessionInfo} session */
export async function undo({ id, workspace }) {
  const warning = remains(await call('get', '/v1/sessions/{id}/undo', { id }), workspace, 'Cannot be taken back');
  const meaning = warning.length
    ? 'Only the files that it changed go back to how they were. Requests and notes cannot be undone.'
    : 'The files that it changed go back to how they were.';
  let isWanted = await ask('Undo this session?', [h('p', {}, meaning), warning], { yes: 'Undo' });
  for (let force = false; isWanted; force = true) {
    const { restored, refused, ...lasting } = await call('post', '/v1/sessions/{id}/undo', { id, body: { force } });
    const [canForce, left] = [refused.length > 0 && !force, remains(lasting, workspace, 'Stays')];
    const report = [
      left,
      section('Left alone', refused.map(oneLine)),
      section(
        'Taken back',
        restored.map((effect) => described(effect, workspace)),
      ),
      canForce && h('p', {}, 'Forcing it restores files that have changed since. Running `skillcell redo` brings those changes back.'),
    ];
    const title = outcome(restored.length > 0, refused.length + left.length > 0);
    isWanted = await ask(title, report, { no: 'Close', yes: canForce ? 'Force undo' : undefined });
  }
}

/** @param {boolean} isAnyRestored @param {boolean} isAnyLeft */
function outcome(isAnyRestored, isAnyLeft) {
  if (isAnyLeft) return isAnyRestored ? 'Not all was undone' : 'Nothing was undone';
  return isAnyRestored ? 'Undone' : 'There was nothing to undo';
}

/**
 * The sections on what no undo takes back. There are none if nothing remains.
 * @param {Lasting} lasting @param {string} workspace @param {string} title
 */
function remains({ stays, unrecorded }, workspace, title) {
  const effects = stays.map((effect) => described(effect, workspace));
  return [section(title, effects), section('May have effects that stay', unrecorded.map(oneLine))].filter(Boolean);
}

/** @param {string} title @param {string[]} lines */
const section = (title, lines) =>
  lines.length > 0 && [h('h3', 'section', title), longList(lines, 20, 'line', (line) => h('p', 'effect', line))];
