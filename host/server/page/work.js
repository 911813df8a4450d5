// What the server does unasked: tickets, the events that it heard, and schedules.

import { call } from './client.js';
import { button, tabs } from './controls.js';
import { ask } from './dialog.js';
import { h } from './dom.js';
import { liveList } from './list.js';
import { badge, facts, heading, sessionLink } from './parts.js';
import { poll } from './poll.js';
import { counted, dated, dotted, fromNow, shortened } from './text.js';

/** @import { Heard, Schedule, Ticket } from './types.js' */

const SHOWN_CHARACTERS = 600;

/** @param {AbortSignal} signal */
export function work(signal) {
  const first = location.hash.endsWith('/schedules') ? 2 : 0;
  const { bar, panel } = tabs(signal, { Tickets: tickets, Events: events, Schedules: schedules }, first);
  return [heading('Work', h('a', { class: 'button primary', href: '#/schedule' }, 'New schedule')), h('div', 'stack', bar, panel)];
}

/** @param {AbortSignal} signal */
function tickets(signal) {
  /** @param {Ticket} ticket */
  async function stop({ id, title }) {
    if (!(await ask(`Stop ticket ${id}?`, h('p', {}, title), { yes: 'Stop' }))) return;
    await call('post', '/v1/tickets/{id}/stop', { id }).finally(refresh);
  }

  const list = liveList('No tickets yet.', (/** @type {Ticket} */ ticket) => {
    const isOpen = ['queued', 'working', 'needs approval', 'idle'].includes(ticket.status);
    return h(
      'div',
      'row',
      h('div', 'spread', h('strong', {}, `#${ticket.id} ${ticket.title}`), badge(ticket.status)),
      ticket.note && h('p', 'lines small', ticket.note),
      facts({
        From: dotted(ticket.source, ticket.thread, fromNow(ticket.opened)),
        Rule: ticket.rule,
        Mandate: mandate(ticket.mandate),
        Used: `${ticket.tokens.toLocaleString('en')} of ${counted(ticket.max_tokens, 'token')}`,
        Folder: ticket.folder,
        Branch: ticket.branch,
        Pull: ticket.pull && pullLink(ticket.pull),
      }),
      h(
        'div',
        'pair',
        sessionLink(ticket.session, 'Open the session', 'button'),
        isOpen && button('Stop', () => stop(ticket), { class: 'danger', 'aria-label': `Stop ticket ${ticket.id}` }),
      ),
    );
  });
  const refresh = poll(signal, async () => list.update(await call('get', '/v1/tickets')));
  return list.element;
}

/** @param {AbortSignal} signal */
function events(signal) {
  const list = liveList('No events have come in.', (/** @type {Heard} */ event) => {
    const state = event.admitted === null ? 'pending' : event.admitted ? 'admitted' : 'ignored';
    return h(
      'div',
      'row',
      h('div', 'spread', h('strong', {}, dotted(event.sender, event.kind)), badge(state)),
      h('p', 'lines small', shortened(event.text, SHOWN_CHARACTERS)),
      facts({
        From: dotted(event.source, event.thread, fromNow(event.time)),
        Why: event.why,
        Decision: event.decision,
      }),
    );
  });
  poll(signal, async () => list.update(await call('get', '/v1/events')));
  return list.element;
}

/** @param {AbortSignal} signal */
function schedules(signal) {
  /** @param {Schedule} schedule */
  async function remove({ id, task }) {
    if (!(await ask('Remove this schedule?', h('p', 'lines', shortened(task, SHOWN_CHARACTERS)), { yes: 'Remove' }))) return;
    await call('delete', '/v1/schedules/{id}', { id }).finally(refresh);
  }

  const list = liveList('Nothing is scheduled.', (/** @type {Schedule} */ schedule) =>
    h(
      'div',
      'row',
      h('strong', 'lines', shortened(schedule.task, SHOWN_CHARACTERS)),
      facts({
        When: schedule.cron ? [h('code', {}, schedule.cron), ` in ${schedule.zone}`] : 'once',
        Next: schedule.next ? dotted(dated(schedule.next), fromNow(schedule.next)) : 'never',
        Mandate: mandate(schedule.mandate),
        Folder: schedule.workspace,
        'Last run': schedule.last_ticket !== null && `ticket ${schedule.last_ticket}`,
      }),
      h('div', 'pair', button('Remove', () => remove(schedule), { class: 'danger', 'aria-label': `Remove schedule ${schedule.id}` })),
    ),
  );
  const refresh = poll(signal, async () => list.update(await call('get', '/v1/schedules')));
  return list.element;
}

/** @param {Ticket['mandate']} mandate */
function mandate({ mode, skills, hosts, commands }) {
  return dotted(
    `mode ${mode}`,
    skills ? skills.join(', ') || 'no skills' : 'all skills',
    hosts.join(', ') || 'no hosts',
    commands ? 'commands' : 'no commands',
  );
}

/** @param {string} url */
function pullLink(url) {
  if (!/^https?:\/\//.test(url)) return url;
  return h('a', { class: 'link', href: url, target: '_blank', rel: 'noopener noreferrer' }, url);
}
