// The standard streams. None is a terminal.

const { Readable } = require('../node/stream_readable.js');
const { Writable } = require('../node/stream_writable.js');
const { attempt } = require('./errors.js');
const { defer, nextTick } = require('./loop.js');
const { streams } = require('./state.js');

class Output extends Writable {
  /** @param {number} fd */
  constructor(fd) {
    super();
    this.fd = fd;
  }

  /** Writes at once, to keep its place among the console's lines. @param {any} chunk @param {any[]} rest */
  write(chunk, ...rest) {
    const isPlain = typeof chunk === 'string' && typeof rest[0] !== 'string';
    const bytes = isPlain ? chunk : require('../node/buffer.js').toBytes(chunk, rest[0]);
    try {
      attempt(() => native.write(this.fd, bytes), 'write');
    } catch (error) {
      this.destroy(error);
    }
    if (typeof rest.at(-1) === 'function') nextTick(rest.at(-1));
    return true;
  }
}

const stdin = new Readable({
  read() {
    defer(() => {
      if (stdin.destroyed) return;
      const bytes = new Uint8Array(attempt(() => native.read(0, 65536), 'read'));
      stdin.push(bytes.length > 0 ? bytes : null);
    });
  },
});

streams.push(Object.assign(stdin, { fd: 0 }), new Output(1), new Output(2));

module.exports = { stdin, stdout: streams[1], stderr: streams[2] };
