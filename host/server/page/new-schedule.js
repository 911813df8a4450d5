// The form that adds a schedule.

import { call } from './client.js';
import { field, form } from './controls.js';
import { h } from './dom.js';
import { keepDraft } from './drafts.js';
import { heading, loaded } from './parts.js';
import { taskFields } from './task-fields.js';

/** @import { About } from './types.js' */

const DAYS = ['Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday', 'Sunday'];
/** Each choice's label, with its weekdays as cron has them. */
const REPEATS = {
  'Every day': '*',
  'Monday to Friday': 'MON-FRI',
  ...Object.fromEntries(DAYS.map((day) => [`Every ${day}`, day.slice(0, 3).toUpperCase()])),
  Once: 'once',
  'By a cron expression': 'cron',
};

export function newSchedule() {
  return [heading('New schedule'), loaded(async () => scheduleForm(await call('get', '/v1/server')))];
}

/** @param {About} server */
function scheduleForm(server) {
  const fields = taskFields(server);
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const repeat = h('select', { name: 'repeat' }, Object.entries(REPEATS).map(([label, value]) => h('option', { value }, label)));
  const date = h('input', { type: 'date', name: 'date' });
  const time = h('input', { type: 'time', name: 'time', value: '09:00' });
  const cron = h('input', { name: 'cron', placeholder: '*/30 8-18 * * MON-FRI', autocapitalize: 'off', spellcheck: 'false' });
  const place = h('select', { name: 'place' }, h('option', { value: 'own' }, 'This machine'), h('option', { value: 'pool' }, 'A machine of its pool that has this folder in pool_workspaces'));

  function showFields() {
    /** @type {[HTMLInputElement, boolean][]} */
    const needed = [[date, repeat.value === 'once'], [time, repeat.value !== 'cron'], [cron, repeat.value === 'cron']];
    for (const [input, isNeeded] of needed) {
      input.required = isNeeded;
      input.closest('label')?.toggleAttribute('hidden', !isNeeded);
    }
  }

  function when() {
    if (repeat.value === 'once') return { at: `${date.value} ${time.value}` };
    const [hour, minute] = time.value.split(':').map(Number);
    return { cron: repeat.value === 'cron' ? cron.value : `${minute} ${hour} * * ${repeat.value}` };
  }

  async function add() {
    const body = { task: fields.box.value, ...when(), zone, ...fields.chosen(), request_id: kept.requestId() };
    await call('post', '/v1/schedules', { body, query: { pool: place.value === 'pool' || undefined } });
    kept.drop();
    if (element.isConnected) location.replace('#/work/schedules');
  }

  const element = form(
    'stack roomy',
    add,
    fields.text,
    field('Runs', repeat),
    field('Date', date),
    field(`Time, in ${zone}`, time),
    field(`Minute, hour, day, month and weekday, in ${zone}`, cron),
    fields.settings,
    server.has_pool && field('Runs on', place),
    h('p', 'muted small', 'It may use every skill and connector, but no other host and no native command.'),
    h('button', 'primary', 'Add the schedule'),
  );
  const kept = keepDraft(element, 'new schedule');
  repeat.addEventListener('change', showFields);
  showFields();
  return element;
}
