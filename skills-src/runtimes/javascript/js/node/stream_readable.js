// `stream.Readable`.

const { nextTick } = require('../internal/loop.js');
const EventEmitter = require('./events.js');
const { Stream, closeIfDone } = require('./stream_base.js');

const buffer = () => require('./buffer.js');

class Readable extends Stream {
  readableEnded = false;
  /** @type {boolean | null} */
  readableFlowing = null;
  /** @type {any[]} */
  #chunks = [];
  #hasAll = false;
  #isReading = false;
  #isScheduled = false;
  /** @type {InstanceType<typeof import('./string_decoder.js').StringDecoder> | undefined} */
  #decoder;
  /** @type {Map<unknown, Callback>} */
  #pipes = new Map();

  /** @param {Options} [options] */
  constructor(options = {}) {
    super(options);
    this.readableObjectMode = Boolean(options.objectMode ?? options.readableObjectMode);
    if (options.encoding) this.setEncoding(options.encoding);
  }

  /** @param {any} source @param {Options} [options] */
  static from(source, options) {
    const items = (async function* () {
      yield* typeof source === 'string' || source instanceof Uint8Array ? [source] : source;
    })();
    const stream = new Readable({ objectMode: true, ...options });
    stream._read = () => void items.next().then(
      ({ done, value }) => stream.push(done ? null : value),
      (error) => stream.destroy(error),
    );
    return stream;
  }

  /** @param {unknown} source */
  static fromWeb(source) {
    return Readable.from(source, { objectMode: false });
  }

  get readable() {
    return !this.destroyed && !this.readableEnded;
  }

  /** A stream that is only pushed to has nothing to ask for. */
  _read() {}

  /** @param {any} chunk @param {string} [encoding] */
  push(chunk, encoding) {
    this.#isReading = false;
    if (chunk === null) this.#hasAll = true;
    let item = chunk === null ? (this.#decoder?.end() ?? '') : chunk;
    if (chunk !== null && !this.readableObjectMode) item = this.#decode(buffer().toBytes(chunk, encoding));
    if ((this.readableObjectMode && chunk !== null) || item.length > 0) this.#chunks.push(item);
    this.#schedule();
    return !this.#hasAll;
  }

  /** @param {unknown} chunk */
  unshift(chunk) {
    this.#chunks.unshift(chunk);
    this.#schedule();
  }

  /** @param {Bytes} chunk */
  #decode(chunk) {
    return this.#decoder ? this.#decoder.write(chunk) : chunk;
  }

  /** @param {string} encoding */
  setEncoding(encoding) {
    this.#decoder = new (require('./string_decoder.js').StringDecoder)(encoding);
    this.#chunks = this.#chunks.map((chunk) => this.#decode(chunk));
    return this;
  }

  /** @param {number} [size] */
  read(size) {
    let chunk = null;
    if (this.readableObjectMode) chunk = this.#chunks.shift() ?? null;
    else if (this.#chunks.length > 0) {
      const all = this.#decoder ? this.#chunks.join('') : buffer().Buffer.concat(this.#chunks);
      const length = size ?? all.length;
      if (length <= all.length || this.#hasAll) {
        chunk = all.slice(0, length);
        this.#chunks = length < all.length ? [all.slice(length)] : [];
      }
    }
    if (chunk !== null) this.emit('data', chunk);
    if (chunk === null || this.#chunks.length === 0) nextTick(() => this.#askForMore());
    return chunk;
  }

  #askForMore() {
    if (this.destroyed || this.#isReading || this.readableEnded) return;
    if (!this.#hasAll) {
      this.#isReading = true;
      this._read();
    } else if (this.#chunks.length === 0) {
      this.readableEnded = true;
      this.emit('end');
      closeIfDone(this);
    }
  }

  #schedule() {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    nextTick(() => {
      this.#isScheduled = false;
      const isPulled = this.listenerCount('readable') > 0;
      if (isPulled && this.readable && (this.#chunks.length > 0 || this.#hasAll)) this.emit('readable');
      while (this.readableFlowing && !this.destroyed && this.#chunks.length > 0) this.emit('data', this.#chunks.shift());
      if ((this.readableFlowing || isPulled) && this.#chunks.length === 0) this.#askForMore();
    });
  }

  /** @param {string | symbol} name @param {Callback} listener */
  on(name, listener) {
    super.on(name, listener);
    if (name === 'data' && this.readableFlowing !== false) this.resume();
    if (name === 'readable') this.#schedule();
    return this;
  }

  resume() {
    this.readableFlowing = true;
    this.#schedule();
    return this;
  }

  pause() {
    this.readableFlowing = false;
    return this;
  }

  isPaused() {
    return this.readableFlowing === false;
  }

  /** @param {any} target @param {Options} [options] */
  pipe(target, { end = true } = {}) {
    /** @type {Callback} */
    const write = (chunk) => target.write(chunk);
    this.#pipes.set(target, write);
    this.on('data', write).resume();
    this.once('end', () => end && this.#pipes.has(target) && target.fd !== 1 && target.fd !== 2 && target.end());
    target.emit('pipe', this);
    return target;
  }

  /** @param {unknown} [target] */
  unpipe(target) {
    for (const [piped, write] of this.#pipes) {
      if ((target ?? piped) === piped && this.#pipes.delete(piped)) this.removeListener('data', write);
    }
    return this;
  }

  async *[Symbol.asyncIterator]() {
    if (this.errored) throw this.errored;
    if (this.closed) return;
    const events = EventEmitter.on(this, 'data', { close: ['end', 'close'] });
    this.resume();
    for await (const [chunk] of events) yield chunk;
  }

  async toArray() {
    const chunks = [];
    for await (const chunk of this) chunks.push(chunk);
    return chunks;
  }
}

module.exports = { Readable };
