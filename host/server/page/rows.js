// The timeline's rows that never change.

import { h } from './dom.js';
import { badge, longList } from './parts.js';
import { counted, dated, described, dotted, oneLine } from './text.js';

/** @import { Denial, Effect, EventOf } from './types.js' */

/** @type {Record<string, string>} */
const REACH = { tool: 'this tool, for the task', target: 'this target, for the task' };
/** The texts with which Skillcell ends a question that nobody has answered. */
const UNANSWERED = new Map([
  ['withdrawn', 'withdrawn'],
  ['nobody answered in time, so it expired', 'expired'],
]);

/** @param {string} text */
export const aside = (text) => h('p', 'aside', text);

/** @param {EventOf<'start'>} start */
export function start({ goes_on, mode, model, time }) {
  return h('p', { class: 'divider', title: dated(time) }, dotted(goes_on && 'Resumed', `Mode ${mode}`, model));
}

/** @param {EventOf<'answer'>} answer */
export function answer({ allowed, text }) {
  const unanswered = !allowed && UNANSWERED.get(text);
  if (unanswered) return badge(unanswered);
  return [badge(allowed ? 'allowed' : 'denied'), ' ', (allowed && REACH[text]) || text];
}

/** @param {Effect[]} all @param {string} workspace */
export function effects(all, workspace) {
  return all.length > 0 && longList(all, 6, 'effect', (effect) => h('p', 'effect', described(effect, workspace)));
}

/** @param {Denial[]} all */
export function denials(all) {
  /** @param {Denial} denial */
  const show = ({ skill, attempt, rule, remedy }) =>
    h(
      'div',
      'callout bad denial',
      h('strong', {}, `${skill} may not ${oneLine(attempt)}`),
      h('p', {}, oneLine(rule)),
      remedy && h('p', {}, 'To allow it: ', h('code', {}, oneLine(remedy))),
    );
  return all.length > 0 && longList(all, 3, 'denial', show);
}

/** @param {EventOf<'verified'>} verified */
export function verified({ files, checked, problems, unwritten = [] }) {
  if (problems.length > 0) return callout('warn', 'Not verified', problems);
  const passed = [...files.map(oneLine), ...(checked ? ['the check passes'] : [])];
  return [
    passed.length > 0 && callout('good', 'Verified', [passed.join(', ')]),
    unwritten.length > 0 && h('p', 'divider', `Named, but not written in this task: ${unwritten.map(oneLine).join(', ')}`),
  ];
}

/** @param {EventOf<'undone'>} undone @param {string} workspace */
export function undone({ effects: all, is_redo, time }, workspace) {
  const title = `${is_redo ? 'Brought back' : 'Undone'}: ${counted(all.length, 'change')}`;
  return [h('p', { class: 'divider', title: dated(time) }, title), effects(all, workspace)];
}

/** @param {EventOf<'end'>} end */
export function ending(end) {
  const { input_tokens, output_tokens, cached_tokens = 0 } = end.usage;
  const cost = dotted(counted(end.steps, 'step'), counted(input_tokens + output_tokens, 'token'), cached_tokens > 0 && `${cached_tokens.toLocaleString('en')} cached`);
  return [
    end.ending === 'unverified' && callout('warn', 'The answer could not be verified', end.problems),
    end.ending === 'capped' && callout('warn', `Not finished, at the cap on ${end.cap}`, [end.summary]),
    end.ending === 'failed' && callout('bad', 'The task failed', [end.error]),
    h('p', { class: 'divider ending', title: dated(end.time) }, badge(end.ending), cost),
  ];
}

/** @param {string} tone @param {string} title @param {string[]} lines */
const callout = (tone, title, lines) =>
  h(
    'div',
    `callout ${tone}`,
    h('strong', {}, title),
    lines.map((line) => h('p', {}, line)),
  );
