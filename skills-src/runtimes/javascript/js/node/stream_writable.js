// The streams that can be written to.

const { coded } = require('../internal/errors.js');
const { nextTick } = require('../internal/loop.js');
const { Stream, closeIfDone } = require('./stream_base.js');
const { Readable } = require('./stream_readable.js');

/** Adds the writing side. @template {new (...values: any[]) => InstanceType<typeof Stream>} T @param {T} Base */
const withWriting = (Base) => class extends Base {
  writableEnded = false;
  writableFinished = false;
  /** @type {((done: Callback) => void)[]} */
  #steps = [];
  #isBusy = false;
  #takesAnything;
  #encoding;

  /** @param {any[]} values */
  constructor(...values) {
    super(...values);
    const { objectMode, writableObjectMode, decodeStrings, defaultEncoding } = values[0] ?? {};
    this.#encoding = defaultEncoding;
    this.#takesAnything = objectMode || writableObjectMode || decodeStrings === false;
  }

  get writable() {
    return !this.destroyed && !this.writableEnded;
  }

  /** @param {any} _chunk @param {string} _encoding @param {Callback} done */
  _write(_chunk, _encoding, done) {
    done(coded('ERR_METHOD_NOT_IMPLEMENTED', 'The _write() method is not implemented'));
  }

  /** @param {Callback} done */
  _final(done) {
    done();
  }

  /** Runs the steps one after another. @param {(done: Callback) => void} step @param {Callback} [callback] */
  #enqueue(step, callback) {
    this.#steps.push((next) => step((error) => {
      if (callback) nextTick(callback, error);
      if (error) this.destroy(error);
      next();
    }));
    this.#advance();
  }

  #advance() {
    while (!this.#isBusy && !this.destroyed && this.#steps.length > 0) {
      let hasReturned = false;
      this.#isBusy = true;
      this.#steps.shift()?.(() => {
        this.#isBusy = false;
        if (hasReturned) this.#advance();
      });
      hasReturned = true;
    }
  }

  /** @param {any} chunk @param {any[]} rest An encoding and a callback, each optional. */
  write(chunk, ...rest) {
    if (this.writableEnded) this.destroy(coded('ERR_STREAM_WRITE_AFTER_END', 'write after end'));
    const item = this.#takesAnything ? chunk : require('./buffer.js').toBytes(chunk, typeof rest[0] === 'string' ? rest[0] : this.#encoding);
    const encoding = typeof item === 'string' ? 'utf8' : 'buffer';
    this.#enqueue((done) => this._write(item, encoding, done), rest.find((value) => typeof value === 'function'));
    return !this.destroyed;
  }

  /** @param {any[]} values A chunk, an encoding and a callback, each optional. */
  end(...values) {
    if (typeof values.at(-1) === 'function') this.once('finish', values.pop());
    if (values[0] !== undefined && values[0] !== null) this.write(values[0], values[1]);
    if (this.writableEnded) return this;
    this.writableEnded = true;
    this.#enqueue((done) => this._final(done), (error) => {
      if (error) return;
      this.writableFinished = true;
      this.emit('finish');
      closeIfDone(this);
    });
    return this;
  }

  // These only tune how writes are batched.
  cork() {}
  uncork() {}
};

class Writable extends withWriting(Stream) {}
class Duplex extends withWriting(Readable) {}

class Transform extends Duplex {
  /** @param {any} chunk @param {string} _encoding @param {Callback} done */
  _transform(chunk, _encoding, done) {
    done(null, chunk);
  }

  /** @param {Callback} done */
  _flush(done) {
    done();
  }

  /** @param {any} chunk @param {string} encoding @param {Callback} done */
  _write(chunk, encoding, done) {
    this._transform(chunk, encoding, (error, output) => {
      if (output !== undefined && output !== null) this.push(output);
      done(error);
    });
  }

  /** @param {Callback} done */
  _final(done) {
    this._flush((error, output) => {
      if (output !== undefined && output !== null) this.push(output);
      if (!error) this.push(null);
      done(error);
    });
  }
}

class PassThrough extends Transform {}

module.exports = { Writable, Duplex, Transform, PassThrough };
