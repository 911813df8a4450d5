// A session's spans, as a tree of tasks, steps and calls.

import { titled } from './call-row.js';
import { call } from './client.js';
import { h } from './dom.js';
import { disclosure, empty, facts, loaded, longList } from './parts.js';
import { counted, dated, duration } from './text.js';

/** @import { Child } from './dom.js' */
/** @import { Span } from './types.js' */

/** @param {string} id */
export function trace(id) {
  return loaded(async () => {
    /** @type {Map<number | null, Span[]>} */
    const byParent = new Map();
    for (const span of await call('get', '/v1/sessions/{id}/trace', { id })) {
      const siblings = byParent.get(span.parent) ?? [];
      siblings.push(span);
      byParent.set(span.parent, siblings);
    }

    /** @param {number | null} parent @returns {Child} */
    function below(parent) {
      const spans = byParent.get(parent);
      return spans && longList(spans, 200, 'span', (span) => h('div', 'span', row(span), below(span.id)));
    }
    return below(null) ?? empty('Nothing has run yet.');
  });
}

/** @param {Span} span */
function row({ kind, name, start, millis, input, output, error, usage }) {
  const summary = [
    h('span', 'brief', `${kind} `, h('strong', {}, name)),
    error && h('span', 'badge warn', error),
    h('span', 'muted small figure', duration(millis)),
  ];
  const cached = usage?.cached_tokens ? ` (${usage.cached_tokens.toLocaleString('en')} cached)` : '';
  const tokens = usage && `${counted(usage.input_tokens, 'token')} in${cached}, ${usage.output_tokens.toLocaleString('en')} out`;
  const content = () => [
    facts({ Started: dated(start), Used: tokens }),
    input && titled('Input', input),
    output && titled('Output', output),
  ];
  return h('div', 'call', disclosure(summary, content));
}
