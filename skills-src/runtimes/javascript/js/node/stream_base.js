// What every stream has. Streams here buffer without limit, so there is no back-pressure.

const { nextTick } = require('../internal/loop.js');
const EventEmitter = require('./events.js');

class Stream extends EventEmitter {
  destroyed = false;
  closed = false;
  /** @type {unknown} */
  errored = null;

  /** @param {Options} [options] */
  constructor(options = {}) {
    super();
    for (const name of ['read', 'write', 'final', 'transform', 'flush', 'destroy']) {
      if (options[name]) Object.assign(this, { [`_${name}`]: options[name] });
    }
  }

  /** @param {unknown} error @param {Callback} done */
  _destroy(error, done) {
    done(error);
  }

  /** @param {unknown} [cause] */
  destroy(cause) {
    if (this.destroyed) return this;
    this.destroyed = true;
    this._destroy(cause ?? null, (error) => nextTick(() => {
      this.errored = error;
      this.closed = true;
      if (error) this.emit('error', error);
      this.emit('close');
    }));
    return this;
  }
}

/** Closes a stream once each of its sides is done. @param {any} stream */
function closeIfDone(stream) {
  if (stream.readableEnded !== false && stream.writableFinished !== false) stream.destroy();
}

module.exports = { Stream, closeIfDone };
