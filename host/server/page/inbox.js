// The approvals that wait, as cards: all of them in the inbox, and a session's own in its timeline.

import { approvalCard } from './approval.js';
import { call, hasStatus } from './client.js';
import { h, setText } from './dom.js';
import { heading } from './parts.js';
import { onWaiting, refreshWaiting } from './waiting.js';

/** @import { Waiting } from './types.js' */

/** Cards move when one goes, and a tap that was on its way must not answer another. */
const SETTLING_MILLIS = 400;

export function inbox() {
  const note = h('p', 'empty late', 'Loading…');
  const cards = approvalCards({ linked: true, change: (apply) => apply() });
  onWaiting(async (waiting) => {
    await cards.update(waiting);
    setText(note, 'Nothing waits for you.');
  });
  return [heading('Inbox'), cards.element, note];
}

/** @param {{ linked: boolean, change: (apply: () => void) => void }} options `change` runs each adding and removing. */
export function approvalCards({ linked, change }) {
  const element = h('div', { class: 'approvals stack', tabindex: -1 });
  /** @type {Map<string, ReturnType<typeof approvalCard> | null>} Null once it is closed, so no late poll brings it back. */
  const cards = new Map();
  let timer = 0;

  /** @param {() => void} apply */
  function shift(apply) {
    change(apply);
    element.classList.add('settling');
    clearTimeout(timer);
    timer = setTimeout(() => element.classList.remove('settling'), SETTLING_MILLIS);
  }

  /** @param {string} id */
  function close(id) {
    const card = cards.get(id)?.element;
    if (card?.contains(document.activeElement)) element.focus({ preventScroll: true });
    cards.set(id, null);
    shift(() => card?.remove());
    refreshWaiting();
  }

  /** @param {Waiting[]} waiting */
  async function update(waiting) {
    for (const [id, card] of cards) await card?.update(waiting.find((each) => each.id === id));
    for (const { id } of waiting.filter(({ id }) => !cards.has(id))) {
      try {
        const card = approvalCard(await call('get', '/v1/approvals/{id}', { id }), { linked, close: () => close(id) });
        cards.set(id, card);
        shift(() => element.append(card.element));
      } catch (error) {
        if (!hasStatus(error, 404, 409)) throw error;
      }
    }
  }

  return { element, update };
}
