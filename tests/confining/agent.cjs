#!/usr/bin/env node
// An agent that speaks the Agent Client Protocol, and has no model. Each line of a prompt that names one of `acts` is carried out.

const { exec } = require('node:child_process');
const fs = require('node:fs');
const { createInterface } = require('node:readline');

const canResume = !process.argv.includes('--forgetful');
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
const update = (sessionUpdate, fields) => send({ method: 'session/update', params: { sessionId, update: { sessionUpdate, ...fields } } });
const say = (text) => update('agent_message_chunk', { content: { type: 'text', text } });
const waiting = new Map();
const request = (method, params) =>
  new Promise((resolve) => {
    waiting.set(++count, resolve);
    send({ id: count, method, params: { sessionId, ...params } });
  });
const history = () => `${process.env.HOME}/${sessionId}`;
const settings = () => {
  const options = ['small', 'large'].map((value) => ({ value, name: value }));
  return { configOptions: [{ id: 'model', name: 'Model', type: 'select', currentValue: model, options }] };
};

let [sessionId, model, count, onCancel] = ['', 'small', 0, () => {}];

async function run(command, asks) {
  const toolCall = { toolCallId: `call-${++count}`, title: command, kind: 'execute', rawInput: { command } };
  update('tool_call', { ...toolCall, status: asks ? 'pending' : 'in_progress' });
  const options = ['allow_always', 'allow_once', 'reject_once'].map((kind) => ({ optionId: kind, name: kind, kind }));
  const answer = asks ? (await request('session/request_permission', { toolCall, options })).result.outcome.optionId : 'allow_once';
  const text = answer === 'allow_once' ? await new Promise((done) => exec(command, (_, out, errors) => done(out + errors))) : answer;
  const content = [{ type: 'content', content: { type: 'text', text } }];
  update('tool_call_update', { toolCallId: toolCall.toolCallId, status: answer === 'allow_once' ? 'completed' : 'failed', content });
}

const acts = {
  run: (command) => run(command, false),
  ask: (command) => run(command, true),
  Edit: () => run('echo edited > note.txt', true).then(() => say('Done.')),
  say,
  model: () => say(model),
  history: () => say(fs.readFileSync(history(), 'utf8')),
  fetch: async (path) => say(JSON.stringify([await request('fs/read_text_file', { path }), await request('terminal/create', { command: 'cat', args: [path] })])),
  think: () => new Promise((_, reject) => (onCancel = reject)),
  flood: () => new Promise(() => setInterval(() => process.stdout.write('x'.repeat(1 << 20)), 0)),
  crash() {
    console.error('out of luck');
    process.exit(3);
  },
};

const methods = {
  initialize: () => ({ protocolVersion: 1, agentCapabilities: { loadSession: canResume }, agentInfo: { name: 'scripted', version: '1' } }),
  'session/new': () => ({ sessionId: (sessionId = crypto.randomUUID()), ...settings() }),
  'session/load'(params) {
    sessionId = params.sessionId;
    say('an old answer');
    return settings();
  },
  'session/set_config_option'({ value }) {
    model = value;
    return settings();
  },
  'session/cancel': () => onCancel(),
  async 'session/prompt'({ prompt: [{ text }] }) {
    fs.appendFileSync(history(), `${text}\n`);
    try {
      for (const [name, ...rest] of text.split('\n').map((line) => line.split(' '))) await acts[name]?.(rest.join(' '));
      return { stopReason: 'end_turn' };
    } catch {
      return { stopReason: 'cancelled' };
    }
  },
};

createInterface({ input: process.stdin }).on('line', async (line) => {
  const { id, method, params, ...answer } = JSON.parse(line);
  if (!method) return waiting.get(id)(answer);
  const result = await methods[method](params);
  if (id !== undefined) send({ id, result });
});
