// What the server does unasked: tickets, the events that it heard, and schedules.

import { call } from './client.js';
import { button, tabs } from './controls.js';
import { ask } from './dialog.js';
import { h } from './dom.js';
import { liveList } from './list.js';
import { badge, facts, heading, sessionLink } from './parts.js';
import { addressOf, machine } from './place.js';
import { poll } from './poll.js';
import { counted, dated, dotted, fromNow, shortened } from './text.js';

/** @import { Heard, Schedule, Ticket } from './types.js' */

/**
 * The pool counts its own numbers, so an item has the two that tell it from all others in its `id`.
 * @template T
 * @typedef {Omit<T, 'id'> & { id: string, number: number, pool: true | undefined }} Placed
 */

const SHOWN_CHARACTERS = 600;

/** @type {boolean | undefined} */
let hasPool;

/**
 * The items of the machine's pool, if it has one, and then its own.
 * @template {{ id: number }} T
 * @param {(query: { pool?: true }) => Promise<T[]>} read @returns {Promise<Placed<T>[]>}
 */
async function fromBoth(read) {
  hasPool ??= (await call('get', '/v1/server')).has_pool;
  /** @param {true | undefined} pool */
  const placed = async (pool) => (await read({ pool })).map((item) => ({ ...item, id: `${pool} ${item.id}`, number: item.id, pool }));
  return [...(hasPool ? await placed(true) : []), ...(await placed(undefined))];
}

/** @param {AbortSignal} signal */
export function work(signal) {
  const first = location.hash.endsWith('/schedules') ? 2 : 0;
  const { bar, panel } = tabs(signal, { Tickets: tickets, Events: events, Schedules: schedules }, first);
  return [heading('Work', h('a', { class: 'button primary', href: '#/schedule' }, 'New schedule')), h('div', 'stack', bar, panel)];
}

/** @param {AbortSignal} signal */
function tickets(signal) {
  /** @param {Placed<Ticket>} ticket */
  async function stop({ number: id, pool, title }) {
    if (!(await ask(`Stop ticket ${id}?`, h('p', {}, title), { yes: 'Stop' }))) return;
    await call('post', '/v1/tickets/{id}/stop', { id, query: { pool } }).finally(refresh);
  }

  const list = liveList('No tickets yet.', (/** @type {Placed<Ticket>} */ ticket) => {
    const isOpen = ['queued', 'working', 'needs approval', 'idle'].includes(ticket.status);
    return h(
      'div',
      'row',
      h('div', 'spread', h('strong', {}, `#${ticket.number} ${ticket.title}`), badge(ticket.status)),
      ticket.note && h('p', 'lines small', ticket.note),
      facts({
        From: dotted(ticket.pool && 'pool', ticket.source, ticket.thread, fromNow(ticket.opened)),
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
        ticketSession(ticket),
        isOpen && button('Stop', () => stop(ticket), { class: 'danger', 'aria-label': `Stop ticket ${ticket.number}` }),
      ),
    );
  });
  const refresh = poll(signal, async () => list.update(await fromBoth((query) => call('get', '/v1/tickets', { query }))));
  return list.element;
}

/** @param {AbortSignal} signal */
function events(signal) {
  const list = liveList('No events have come in.', (/** @type {Placed<Heard>} */ event) => {
    const state = event.admitted === null ? 'pending' : event.admitted ? 'admitted' : 'ignored';
    return h(
      'div',
      'row',
      h('div', 'spread', h('strong', {}, dotted(event.sender, event.kind)), badge(state)),
      h('p', 'lines small', shortened(event.text, SHOWN_CHARACTERS)),
      facts({
        From: dotted(event.pool && 'pool', event.source, event.thread, fromNow(event.time)),
        Why: event.why,
        Decision: event.decision,
      }),
    );
  });
  poll(signal, async () => list.update(await fromBoth((query) => call('get', '/v1/events', { query }))));
  return list.element;
}

/** @param {AbortSignal} signal */
function schedules(signal) {
  /** @param {Placed<Schedule>} schedule */
  async function remove({ number: id, pool, task }) {
    if (!(await ask('Remove this schedule?', h('p', 'lines', shortened(task, SHOWN_CHARACTERS)), { yes: 'Remove' }))) return;
    await call('delete', '/v1/schedules/{id}', { id, query: { pool } }).finally(refresh);
  }

  const list = liveList('Nothing is scheduled.', (/** @type {Placed<Schedule>} */ schedule) =>
    h(
      'div',
      'row',
      h('strong', 'lines', shortened(schedule.task, SHOWN_CHARACTERS)),
      facts({
        When: schedule.cron ? [h('code', {}, schedule.cron), ` in ${schedule.zone}`] : 'once',
        Next: schedule.next ? dotted(dated(schedule.next), fromNow(schedule.next)) : 'never',
        Mandate: mandate(schedule.mandate),
        'Runs on': schedule.pool && 'a machine of the pool',
        Folder: schedule.workspace,
        'Last run': schedule.last_ticket !== null && `ticket ${schedule.last_ticket}`,
      }),
      h('div', 'pair', button('Remove', () => remove(schedule), { class: 'danger', 'aria-label': `Remove schedule ${schedule.number}` })),
    ),
  );
  const refresh = poll(signal, async () => list.update(await fromBoth((query) => call('get', '/v1/schedules', { query }))));
  return list.element;
}

/** @param {Placed<Ticket>} ticket A pool's ticket has its approvals and its files on the machine that works on it. */
function ticketSession({ session, machine: worker }) {
  const link = sessionLink(session, 'Open the session', 'button');
  if (machine && worker && worker !== machine) link.href = addressOf(worker, link.hash);
  return link;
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
