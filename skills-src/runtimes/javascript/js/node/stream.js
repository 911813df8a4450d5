// `stream` and `stream/promises`.

const { coded } = require('../internal/errors.js');
const { Stream: Base } = require('./stream_base.js');
const { Readable } = require('./stream_readable.js');
const writing = require('./stream_writable.js');

/** @param {any} stream @returns {Promise<void>} */
function finished(stream) {
  return new Promise((resolve, reject) => {
    const settle = () => {
      if (stream.errored) reject(stream.errored);
      else if (stream.writableFinished ?? stream.readableEnded) resolve();
      else reject(coded('ERR_STREAM_PREMATURE_CLOSE', 'Premature close'));
    };
    if (stream.closed) settle();
    stream.on('error', reject).on('close', settle).on('finish', resolve);
  });
}

/** @param {any[]} stages Streams, iterables and functions of the stage before, and perhaps options. */
function pipeline(...stages) {
  const parts = stages.flat().filter((stage) => Object.getPrototypeOf(stage) !== Object.prototype);
  return new Promise((resolve, reject) => {
    /** @type {any} */
    let last;
    for (const part of parts) {
      const made = typeof part === 'function' ? part(last) : part;
      if (made instanceof Promise) return void made.then(resolve, reject);
      const stream = made.on ? made : Readable.from(made);
      stream.on('error', reject);
      if (typeof part !== 'function') last?.pipe(stream);
      // The standard streams never finish.
      if (stream.fd === 1 || stream.fd === 2) return void finished(last).then(resolve, reject);
      last = stream;
    }
    finished(last).then(resolve, reject);
  });
}

/** @param {Callback} operation @returns {Callback} */
const calledBack = (operation) => (...values) => {
  const done = values.pop();
  operation(...values).then(() => done(), done);
  return values.at(-1);
};

// A plain function, since old code calls `Stream.call(this)`, which a class refuses.
function Stream() {}

module.exports = Object.assign(Stream, writing, {
  prototype: Base.prototype,
  Stream,
  Readable,
  finished: calledBack(finished),
  pipeline: calledBack(pipeline),
  promises: { finished, pipeline },
});
