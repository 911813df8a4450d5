// A child that runs beside the script. The event loop has only timers to wait on, so it looks at the child often.

const EventEmitter = require('../node/events.js');
const fs = require('../node/fs_sync.js');
const { constants } = require('../node/os.js');
const { Readable } = require('../node/stream_readable.js');
const { Writable } = require('../node/stream_writable.js');
const { attempt, coded, unavailable } = require('./errors.js');
const { cancel, defer, nextTick, schedule } = require('./loop.js');

/** @typedef {import('../node/child_process.js').Command} Command */
/** @typedef {{channel: number, target: any}} Output A pipe from the child, and the stream or descriptor that it feeds. */

const POLL_MILLIS = 2;
/** @type {Record<string, number>} */
const SIGNALS = { ...constants.signals };

/** The host can only end a program, so a signal that means something else is refused. @param {string | number} signal */
function signalNumber(signal) {
  const number = typeof signal === 'number' ? signal : SIGNALS[signal];
  if (number !== 0 && !Object.values(SIGNALS).includes(number)) throw unavailable(`Sending the signal ${signal}`);
  return number;
}

/** @param {number} channel */
function inputStream(channel) {
  /** @type {Record<string, Callback>} */
  const steps = {
    write(chunk, _, done) {
      try {
        attempt(() => native.writeChannel(channel, chunk), 'write');
      } catch (error) {
        return done(error);
      }
      return done();
    },
    final: (done) => done(void native.closeChannel(channel)),
    destroy: (error, done) => done(error, native.closeChannel(channel)),
  };
  return new Writable(steps);
}

class ChildProcess extends EventEmitter {
  /** @type {number | undefined} */
  pid;
  killed = false;
  /** @type {number | null} */
  exitCode = null;
  /** @type {string | null} */
  signalCode = null;
  /** @type {any[]} */
  stdio = [null, null, null];
  /** @type {Output[]} */
  #outputs = [];
  #isRunning = false;
  #sent = 0;
  #poller = { task: () => this.#poll(), isReferenced: true, rank: 0, due: 0 };

  /** @param {Command} command @param {(channels: number[]) => number} start Throws if there is no such program. */
  constructor({ stdio, options }, start) {
    super();
    const channels = stdio.map((wanted, index) => this.#connect(wanted, index));
    this.stdin = this.stdio[0];
    this.stdout = this.stdio[1];
    this.stderr = this.stdio[2];
    try {
      this.pid = start(channels);
      this.#isRunning = true;
      nextTick(() => this.emit('spawn'));
      this.#watch(options);
    } catch (error) {
      this.exitCode = -2;
      nextTick(() => this.emit('error', error));
    }
    channels.forEach(native.closeChannel);
    schedule(this.#poller, POLL_MILLIS);
  }

  /** Returns the child's end. The host cannot share an open file, so its data goes through a pipe. @param {any} wanted @param {number} index */
  #connect(wanted, index) {
    if (wanted === 'ignore') return native.openDevice('/dev/null');
    if (wanted <= 2) return native.openDevice(`/dev/fd/${wanted}`);
    const [reader, writer] = native.pipe(index > 0);
    if (index > 0) {
      if (wanted === 'pipe') this.stdio[index] = new Readable();
      this.#outputs.push({ channel: reader, target: this.stdio[index] ?? wanted });
      return writer;
    }
    if (wanted === 'pipe') this.stdio[0] = inputStream(writer);
    else {
      native.writeChannel(writer, fs.readFileSync(wanted));
      native.closeChannel(writer);
    }
    return reader;
  }

  /** @param {Options} options */
  #watch({ timeout, killSignal, signal }) {
    const timer = { task: () => void this.kill(killSignal), isReferenced: false, rank: 0, due: 0 };
    if (timeout > 0) schedule(timer, timeout);
    this.once('exit', () => cancel(timer));
    const abort = () => {
      if (this.kill(killSignal)) this.emit('error', Object.assign(coded('ABORT_ERR', 'The operation was aborted'), { name: 'AbortError' }));
    };
    if (signal?.aborted) nextTick(abort);
    else signal?.addEventListener('abort', abort);
  }

  /** Passes on what has arrived. Returns whether anything had. @param {Output} output */
  #drain(output) {
    const { channel, target } = output;
    const bytes = target.destroyed ? new ArrayBuffer(0) : native.readChannel(channel);
    if (!bytes) return false;
    if (bytes.byteLength === 0) {
      native.closeChannel(channel);
      this.#outputs = this.#outputs.filter((other) => other !== output);
    }
    if (typeof target === 'number') fs.writeSync(target, new Uint8Array(bytes));
    else if (!target.destroyed) target.push(bytes.byteLength > 0 ? new Uint8Array(bytes) : null);
    return true;
  }

  #poll() {
    const isBusy = this.#outputs.filter((output) => this.#drain(output)).length > 0;
    const code = this.#isRunning && !isBusy ? native.exitCode(Number(this.pid)) : undefined;
    if (code !== undefined) {
      this.#isRunning = false;
      if (this.#sent && code === 128 + this.#sent) this.signalCode = Object.keys(SIGNALS).find((name) => SIGNALS[name] === this.#sent) ?? null;
      else this.exitCode = code;
      this.stdin?.destroy();
      defer(() => this.emit('exit', this.exitCode, this.signalCode));
    }
    if (this.#isRunning || this.#outputs.length > 0) schedule(this.#poller, isBusy ? 0 : POLL_MILLIS);
    else defer(() => this.emit('close', this.exitCode, this.signalCode));
  }

  /** @param {string | number} [signal] */
  kill(signal = 'SIGTERM') {
    const number = signalNumber(signal);
    if (!this.#isRunning || !native.kill(Number(this.pid), number)) return false;
    this.#sent = number || this.#sent;
    this.killed = true;
    return true;
  }

  ref() {
    this.#poller.isReferenced = true;
  }

  unref() {
    this.#poller.isReferenced = false;
  }
}

module.exports = { ChildProcess, signalNumber };
