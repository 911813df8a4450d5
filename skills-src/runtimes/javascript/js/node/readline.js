// `readline`, for input that is not a terminal.

const EventEmitter = require('./events.js');
const { StringDecoder } = require('./string_decoder.js');

class Interface extends EventEmitter {
  closed = false;
  #prompt;
  #partial = '';
  #decoder = new StringDecoder();
  /** @type {Callback | undefined} */
  #answer;

  /** @param {any} given The input, or options that name it. @param {any} [output] */
  constructor(given, output) {
    super();
    this.input = given.input ?? given;
    this.output = given.output ?? output;
    this.#prompt = given.prompt ?? '> ';
    this.input.on('data', this.#receive).on('error', (/** @type {unknown} */ error) => this.emit('error', error));
    this.input.on('end', () => {
      if (this.#partial && !this.closed) this.#deliver(this.#partial);
      this.close();
    });
    this.input.resume();
  }

  /** @param {Bytes} chunk */
  #receive = (chunk) => {
    const lines = (this.#partial + this.#decoder.write(chunk)).split('\n');
    this.#partial = lines.pop() ?? '';
    for (const line of lines) this.#deliver(line);
  };

  /** @param {string} text */
  #deliver(text) {
    const [line, answer] = [text.endsWith('\r') ? text.slice(0, -1) : text, this.#answer];
    this.#answer = undefined;
    if (answer) answer(line);
    else this.emit('line', line);
  }

  /** Returns a promise of the answer if there is no callback. @param {string} query @param {any[]} rest */
  question(query, ...rest) {
    this.output?.write(query);
    this.resume();
    this.#answer = rest.find((value) => typeof value === 'function');
    return this.#answer ? undefined : new Promise((resolve) => (this.#answer = resolve));
  }

  /** @param {string} prompt */
  setPrompt(prompt) { this.#prompt = prompt; }
  prompt() { this.output?.write(this.#prompt); }
  pause() { this.input.pause(); }
  resume() { this.input.resume(); }

  close() {
    if (this.closed) return;
    this.closed = true;
    this.input.removeListener('data', this.#receive).pause();
    this.emit('close');
  }

  async *[Symbol.asyncIterator]() {
    if (this.closed) return;
    for await (const [line] of EventEmitter.on(this, 'line', { close: ['close'] })) yield line;
  }
}

/** @param {unknown} input @param {unknown} [output] */
const createInterface = (input, output) => new Interface(input, output);

module.exports = {
  Interface,
  createInterface,
  promises: { Interface, createInterface },
  /** @param {{write: Callback}} stream @param {number} direction */
  clearLine: (stream, direction) => stream.write(`\x1b[${direction < 0 ? 1 : direction > 0 ? 0 : 2}K`),
  /** @param {{write: Callback}} stream @param {number} x @param {number} [y] */
  cursorTo: (stream, x, y) => stream.write(typeof y === 'number' ? `\x1b[${y + 1};${x + 1}H` : `\x1b[${x + 1}G`),
  ...require('../internal/errors.js').refusing('readline', ['emitKeypressEvents', 'moveCursor', 'clearScreenDown']),
};
