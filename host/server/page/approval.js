// One approval: all that will happen, and the answers on offer.

import { call, hasStatus } from './client.js';
import { act, button, form } from './controls.js';
import { fill, h, setText } from './dom.js';
import { keepDraft } from './drafts.js';
import { notify } from './notices.js';
import { longList, sessionLink } from './parts.js';
import { draftPreview } from './preview.js';
import { dated, fromNow, oneLine, sentence } from './text.js';

/** @import { Approval, Decision, Scope, Waiting } from './types.js' */

const SHOWN_LINES = 1000;
const CUT_OFF =
  'A restart cut this call off, and it cannot be run again. The agent is told your answer. After a yes it may do exactly this without asking.';
/** @type {Record<string, string>} */
const DIFF_LINES = { '+': 'added', '-': 'removed', '@': 'hunk', '\\': 'hunk' };
/** @type {Record<Scope, string>} */
const SCOPES = {
  once: 'Allow once',
  tool: 'Allow this tool for this task',
  target: 'Allow this target for this task',
  always: 'Always allow this target',
};

/**
 * @param {Approval} approval
 * @param {{ linked: boolean, close: () => void }} options `close` takes the card away.
 */
export function approvalCard(approval, { linked, close }) {
  const { id, skill, action, scopes } = approval;
  const reason = h('input', { name: 'reason', placeholder: 'Reason for denying (optional)', 'aria-label': 'Reason for denying' });
  const expiry = h('time', { class: 'muted', datetime: approval.expires, title: dated(approval.expires) });
  const answers = h('div', 'stack');
  const cutOff = h('p', { class: 'callout warn', hidden: true }, CUT_OFF);
  let isOver = false;

  /** @param {Decision} body */
  const answer = (body) =>
    act(answers, async () => {
      try {
        // The server may have restarted since the last poll.
        const { is_cut_off } = await call('get', '/v1/approvals/{id}', { id });
        await call('post', '/v1/approvals/{id}', { id, body });
        const yes = is_cut_off ? 'Its call was cut off, so the agent is told that it may do this now.' : 'Allowed.';
        kept.drop();
        notify(body.allow ? yes : 'Denied.');
        close();
      } catch (error) {
        if (!hasStatus(error, 404, 409)) throw error;
        end(error);
      }
    });

  /** @param {unknown} error What became of it. */
  function end(error) {
    const hadFocus = element.contains(document.activeElement);
    isOver = true;
    kept.drop();
    fill(expiry);
    const words = h('p', { class: 'callout warn', role: 'alert' }, `${sentence(error)}.`);
    fill(answers, words, reason.value && reason, button('Dismiss', close));
    if (hadFocus) (reason.value ? reason : element).focus({ preventScroll: true });
  }

  /** @param {Scope} scope */
  const allow = (scope) =>
    button(SCOPES[scope], () => answer({ allow: true, scope }), { class: scope === 'once' && 'primary' });
  const wider = scopes.filter((scope) => scope !== 'once');
  const deny = () => answer({ allow: false, reason: reason.value.trim() });
  fill(
    answers,
    form(
      'stack',
      deny,
      reason,
      h('div', 'pair', h('button', 'danger', 'Deny'), scopes.includes('once') && allow('once')),
    ),
    wider.length > 0 &&
      h('details', 'wider', h('summary', {}, 'Allow, and ask less'), h('div', 'stack', wider.map(allow))),
  );

  const element = h(
    'article',
    { class: 'approval stack', tabindex: -1, 'aria-label': 'Approval' },
    h('div', 'spread small', h('span', 'asker', h('strong', {}, skill), ' asks to'), expiry),
    h('h2', {}, oneLine(action)),
    linked && approval.task && h('p', 'small title', 'For the task: ', h('strong', {}, approval.task)),
    h(
      'p',
      'muted small',
      `Asked because ${oneLine(approval.reason)}. `,
      linked && sessionLink(approval.session, 'Open the session'),
    ),
    approval.has_preview && approval.effect.kind === 'write' && draftPreview(id, approval.effect.path),
    details(approval),
    approval.details.length > SHOWN_LINES &&
      h('p', 'callout warn', `A yes covers all ${approval.details.length} lines, not only the first ${SHOWN_LINES}.`),
    cutOff,
    answers,
  );

  const kept = keepDraft(element, `approval ${id}`);

  /** @param {Waiting | undefined} waiting The approval as it is now, if it still waits. */
  async function update(waiting) {
    if (isOver || answers.hasAttribute('aria-busy')) return;
    const isSoon = Date.parse(approval.expires) - Date.now() < 60_000;
    cutOff.hidden = !waiting?.is_cut_off;
    if (waiting) return setText(expiry, `Expires ${isSoon ? 'within a minute' : fromNow(approval.expires)}`);
    // Somebody who is at work on it is told why it is gone.
    if (!reason.value && !element.contains(document.activeElement)) return close();
    await call('get', '/v1/approvals/{id}', { id }).catch((error) => hasStatus(error, 404, 409) && end(error));
  }

  void update(approval);
  return { element, update };
}

/** @param {Approval} approval */
function details({ effect, details: lines }) {
  // A request's body may have lines that start with a minus, too.
  const isDiff = effect.kind !== 'request';
  /** @param {string} line */
  const show = (line) => h('div', `line ${(isDiff && DIFF_LINES[line.charAt(0)]) || ''}`, line);
  return lines.length > 0 && h('div', 'diff', longList(lines, SHOWN_LINES, 'line', show));
}
