// The controls for what another agent says that it offers, such as its model. Skillcell's own sessions have none.

import { call } from './client.js';
import { act, field } from './controls.js';
import { fill, h } from './dom.js';
import { dotted } from './text.js';

/** @import { Connection, Entry } from './types.js' */

/** @param {string} id */
export function agentSettings(id) {
  const element = h('details', { class: 'agent-settings', hidden: true });
  /** @type {Connection | undefined} */
  let connection;
  element.addEventListener('toggle', () => element.open && element.scrollIntoView({ block: 'center' }));

  /** @param {Connection['settings'][number]} setting */
  function control({ key, label, value, choices }) {
    const select = h(
      'select',
      { name: key },
      choices.map((choice) => h('option', { value: choice.value, selected: choice.value === value }, choice.label)),
    );
    const choose = () => call('post', '/v1/sessions/{id}/settings', { id, body: { setting: key, value: select.value } });
    const putBack = (/** @type {unknown} */ error) => {
      select.value = value;
      throw error;
    };
    select.addEventListener('change', () => act(select, () => choose().catch(putBack)));
    return field(label, select);
  }

  function draw() {
    const settings = connection?.settings.filter(({ choices }) => choices.length > 1) ?? [];
    const focused = element.querySelector('select:focus')?.getAttribute('name');
    const shown = settings.filter(({ key }) => key === 'model').map(({ value, choices }) => choices.find((choice) => choice.value === value)?.label);
    fill(element, settings.length > 0 && [h('summary', {}, dotted('Agent settings', ...shown)), h('div', 'stack', settings.map(control))]);
    [...element.querySelectorAll('select')].find(({ name }) => name === focused)?.focus({ preventScroll: true });
  }

  return {
    element,
    canResume: () => connection?.can_resume ?? true,
    /** @param {Entry} entry */
    take(entry) {
      if (entry.event === 'connected') connection = entry.connection;
      else if (entry.event !== 'chosen') return;
      else for (const setting of connection?.settings ?? []) if (setting.key === entry.setting) setting.value = entry.value;
      draw();
    },
  };
}
