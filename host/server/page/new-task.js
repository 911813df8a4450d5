// The form that starts a session.

import { call } from './client.js';
import { field, form } from './controls.js';
import { fill, h } from './dom.js';
import { keepDraft } from './drafts.js';
import { heading, loaded } from './parts.js';
import { taskFields } from './task-fields.js';
import { uploadAll } from './transfer.js';

/** @import { About } from './types.js' */

/**
 * The form that has been touched and not sent. It is kept whole, so no text is parted from its mode, folder or files.
 * @type {HTMLFormElement | undefined}
 */
let draft;

export function newTask() {
  return [heading('New task'), draft ?? loaded(async () => taskForm(await call('get', '/v1/server')))];
}

/** @param {About} server */
function taskForm(server) {
  const fields = taskFields(server);
  const agent = h(
    'select',
    { name: 'agent' },
    h('option', { value: '' }, server.model ? `Skillcell, with ${server.model}` : 'Skillcell'),
    server.agents.map((name) => h('option', { value: name }, `${name}, confined`)),
  );
  const inputs = h('input', { type: 'file', name: 'inputs', multiple: true });
  const problems = h('div', { class: 'stack', role: 'alert' });
  /** @type {Map<File, string>} Where each has gone, so that a second try does not ask to replace it. */
  const uploaded = new Map();

  async function start() {
    const [typed, { mode, workspace }, files] = [fields.box.value, fields.chosen(), [...(inputs.files ?? [])]];
    const wanted = files.filter((file) => uploaded.get(file) !== workspace);
    const { done, failures } = await uploadAll(wanted, (name) => ({ workspace, path: name }));
    for (const file of done) uploaded.set(file, workspace);
    fill(problems, failures.length > 0 && h('p', 'callout bad', [...failures, 'The task was not started.'].join('\n')));
    if (failures.length > 0) return;

    // A second try after a reload has no files picked, and must be the same request.
    const names = (kept.values.uploaded = files.map(({ name }) => JSON.stringify(name)).join(', ') || kept.values.uploaded || '');
    const text = names ? `${typed}\n\nUploaded for this task: ${names}` : typed;
    const body = { text, mode, workspace, agent: agent.value || undefined, request_id: kept.requestId() };
    const { id } = await call('post', '/v1/sessions', { body });
    fields.clear(typed);
    uploaded.clear();
    kept.drop(Boolean(fields.box.value));
    if (!fields.box.value && draft === element) draft = undefined;
    if (element.isConnected) location.replace(`#/sessions/${encodeURIComponent(id)}`);
  }

  const element = form(
    'stack roomy',
    start,
    fields.text,
    server.agents.length > 0 && field('Agent', agent),
    fields.settings,
    field('Inputs to upload first (optional)', inputs),
    problems,
    h('button', 'primary', 'Start'),
  );
  const kept = keepDraft(element, 'new task');
  if (kept.values.inputs) fill(problems, h('p', 'callout warn', `Pick these again if you want them: ${kept.values.inputs}`));
  inputs.addEventListener('change', () => fill(problems));
  element.addEventListener('input', () => (draft = element));
  return element;
}
