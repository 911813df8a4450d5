// The streams of `fs`.

const { defer, nextTick } = require('../internal/loop.js');
const fs = require('./fs_sync.js');
const { Readable } = require('./stream_readable.js');
const { Writable } = require('./stream_writable.js');

/** Opens the stream's file, and closes it with the stream. @param {any} stream @param {unknown} path @param {Options} options */
function attach(stream, path, { flags, fd, mode, autoClose = true, signal }) {
  signal?.addEventListener('abort', () => stream.destroy(signal.reason));
  stream.path = path;
  stream.close = (/** @type {Callback} */ done) => {
    if (done) stream.once('close', done);
    if (stream.closed) nextTick(() => done?.());
    else if (stream.end) stream.end();
    else stream.destroy();
  };
  try {
    stream.fd = fd?.fd ?? fd ?? fs.openSync(path, flags, mode);
  } catch (error) {
    return stream.destroy(error);
  }
  stream._destroy = (/** @type {unknown} */ error, /** @type {Callback} */ done) => {
    if (autoClose) fs.closeSync(stream.fd);
    done(error);
  };
  nextTick(() => ['open', 'ready'].forEach((event) => stream.emit(event, stream.fd)));
  return stream;
}

/** @param {unknown} path @param {any} [given] */
function createReadStream(path, given) {
  const options = typeof given === 'string' ? { encoding: given } : (given ?? {});
  const { encoding, start, end = Infinity, highWaterMark = 65536 } = options;
  /** @type {any} */
  const stream = Object.assign(new Readable({ encoding }), { bytesRead: 0 });
  stream._read = () => defer(() => {
    if (stream.destroyed) return;
    const position = (start ?? 0) + stream.bytesRead;
    const bytes = new Uint8Array(Math.min(highWaterMark, end + 1 - position));
    let length;
    try {
      length = fs.readSync(stream.fd, bytes, 0, bytes.length, start === undefined ? null : position);
    } catch (error) {
      return void stream.destroy(error);
    }
    stream.bytesRead += length;
    stream.push(length > 0 ? bytes.subarray(0, length) : null);
  });
  return attach(stream, path, { ...options, flags: options.flags ?? 'r' });
}

/** @param {unknown} path @param {any} [given] */
function createWriteStream(path, given) {
  const options = typeof given === 'string' ? { encoding: given } : (given ?? {});
  /** @type {any} */
  const stream = Object.assign(new Writable({ defaultEncoding: options.encoding }), { bytesWritten: 0 });
  stream._write = (/** @type {Uint8Array} */ chunk, /** @type {string} */ _, /** @type {Callback} */ done) => {
    try {
      stream.bytesWritten += fs.writeSync(stream.fd, chunk, 0, chunk.length, options.start === undefined ? null : options.start + stream.bytesWritten);
    } catch (error) {
      return done(error);
    }
    return done();
  };
  return attach(stream, path, { ...options, flags: options.flags ?? 'w' });
}

module.exports = { createReadStream, createWriteStream };
