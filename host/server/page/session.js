// One session: its state, its timeline, its files and its trace.

import { agentSettings } from './agent-settings.js';
import { call, hasStatus } from './client.js';
import { composer } from './composer.js';
import { button, tabs } from './controls.js';
import { add, fill, h, setText } from './dom.js';
import { files } from './files.js';
import { approvalCards } from './inbox.js';
import { badge } from './parts.js';
import { poll } from './poll.js';
import { follow } from './stream.js';
import { Timeline } from './timeline.js';
import { trace } from './trace.js';
import { undo } from './undo.js';
import { onWaiting, refreshWaiting } from './waiting.js';

/** @import { Entry, SessionInfo } from './types.js' */

const NEAR_END_PIXELS = 24;

/** @param {string} id @param {AbortSignal} signal */
export function session(id, signal) {
  const title = h('h1', { class: 'title', tabindex: -1 }, 'Session');
  const head = h('header', 'session-head', title);
  const body = h('div', {}, h('p', 'empty late', 'Loading…'));
  /** @type {((info: SessionInfo) => void) | undefined} */
  let update;

  const refresh = poll(signal, async () => {
    try {
      const info = await call('get', '/v1/sessions/{id}', { id });
      if (signal.aborted) return;
      setText(title, info.title);
      update ??= open(info, { head, body, signal, refresh });
      update(info);
    } catch (error) {
      if (update || !hasStatus(error, 404)) throw error;
      setText(
        body.firstElementChild ?? body,
        'This session has no events. If its ticket is queued, they will appear here.',
      );
    }
  });
  return [head, body];
}

/**
 * @param {SessionInfo} info
 * @param {{ head: HTMLElement, body: HTMLElement, signal: AbortSignal, refresh: () => void }} view
 * @returns {(info: SessionInfo) => void} Shows a later state.
 */
function open(info, { head, body, signal, refresh }) {
  const { id } = info;
  const timeline = new Timeline(info, keepingUp);
  const cards = approvalCards({ linked: false, change: keepingUp });
  const box = composer(id, () => {
    scrollTo(0, document.body.scrollHeight);
    refresh();
  });
  const settings = agentSettings(id);
  const live = h('div', 'live', timeline.element, settings.element, cards.element, box.element);

  /** An approval is read from its top, however long it is. */
  function showLatest() {
    if (cards.element.firstElementChild) cards.element.scrollIntoView({ block: 'start' });
    else scrollTo(0, document.body.scrollHeight);
  }

  /** @param {() => void} change The page only follows it if the person has not scrolled away to read. */
  function keepingUp(change) {
    const { top } = cards.element.getBoundingClientRect();
    const isAtLatest = live.isConnected && top > 0 && top < box.element.getBoundingClientRect().top + NEAR_END_PIXELS;
    change();
    timeline.setAsking(cards.element.childElementCount > 0);
    if (isAtLatest && !signal.aborted) showLatest();
  }

  /** @type {Entry[]} */
  const arrived = [];
  function draw() {
    const entries = arrived.splice(0);
    if (signal.aborted) return;
    keepingUp(() => entries.forEach((entry) => timeline.take(entry)));
    entries.forEach(settings.take);
    showComposer();
    if (timeline.mode) box.setLastMode(timeline.mode);
    const news = entries.filter(({ number }) => number > info.events);
    if (news.some(({ event }) => event === 'question' || event === 'answer')) refreshWaiting();
    if (news.some(({ event }) => event === 'start' || event === 'end')) refresh();
  }
  follow('/v1/sessions/{id}/events', id, signal, (entry) => arrived.push(entry) === 1 && requestAnimationFrame(draw));

  const { bar, panel } = tabs(signal, {
    Timeline: () => {
      requestAnimationFrame(showLatest);
      return live;
    },
    Files: () => files(info, timeline.results.written),
    Trace: () => trace(id),
  });

  let [state, isAsking] = [info.state, false];
  const status = h('span', { role: 'status' });
  // They are in different rows, so that a tap that was meant for Stop as the task ended does not land on Undo.
  const stop = button('Stop', () => call('post', '/v1/sessions/{id}/stop', { id }).finally(refresh), { class: 'danger stop' });
  const undoing = button('Undo', () => undo(info), { class: 'undo' });

  function showState() {
    const word = isAsking ? 'needs approval' : state;
    if (status.textContent !== word) fill(status, badge(word));
    if (state !== 'running' && document.activeElement === stop) head.querySelector('h1')?.focus({ preventScroll: true });
    stop.hidden = state !== 'running';
    undoing.hidden = state === 'running';
    box.setRunning(state === 'running');
    showComposer();
  }

  /** An agent that cannot take its session up again can be steered, but not given another task. */
  function showComposer() {
    box.element.hidden = state !== 'running' && !settings.canResume();
    settings.element.hidden = box.element.hidden || !settings.element.hasChildNodes();
  }

  onWaiting(async (waiting) => {
    const own = waiting.filter(({ session }) => session === id);
    isAsking = own.length > 0;
    showState();
    await cards.update(own);
  });
  refreshWaiting();
  add(head, h('div', 'slot', stop), h('div', 'tools', bar, undoing), status);
  fill(body, panel);
  return (later) => {
    state = later.state;
    showState();
  };
}
