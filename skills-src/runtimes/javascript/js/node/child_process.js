// `child_process`. A child is another sandboxed instance, and runs to its end before its output is seen.

const { refusing } = require('../internal/errors.js');
const { defer, whenIdle } = require('../internal/loop.js');
const state = require('../internal/state.js');
const EventEmitter = require('./events.js');
const path = require('./path.js');

/** @typedef {{file: string, words: string[], options: Options, stdio: any[], callback?: Callback}} Command */

const buffer = () => require('./buffer.js');

/** @param {string} file @param {any[]} rest Arguments, options and a callback, each optional. @returns {Command} */
function commandOf(file, rest, shell = false) {
  const words = (rest.find(Array.isArray) ?? []).map(String);
  const options = rest.find((value) => value && typeof value === 'object' && !Array.isArray(value)) ?? {};
  const stdio = [0, 1, 2].map((index) => {
    const given = (Array.isArray(options.stdio) ? options.stdio[index] : options.stdio) ?? 'pipe';
    return given === 'inherit' ? index : (given.fd ?? given);
  });
  const command = { file, words, options, stdio, callback: rest.find((value) => typeof value === 'function') };
  if (!shell && !options.shell) return command;
  return { ...command, file: typeof options.shell === 'string' ? options.shell : 'sh', words: ['-c', [file, ...words].join(' ')] };
}

/** @param {Command} command @param {string} code @param {string} syscall @param {string} [why] */
function failure({ file, words }, code, syscall, why) {
  const error = new Error(`${syscall} ${file} ${code}${why ? ` (${why})` : ''}`);
  return Object.assign(error, { errno: code === 'ENOENT' ? -2 : -110, code, syscall: `${syscall} ${file}`, path: file, spawnargs: words });
}

/** @param {Command} command @param {Bytes} piped @param {string} syscall @returns {Options} */
function run(command, piped, syscall) {
  const { file, words, options, stdio } = command;
  const fs = require('./fs_sync.js');
  const variables = Object.entries(options.env ?? state.environment).filter(([, value]) => value !== undefined);
  const folder = path.resolve(options.cwd?.href ? require('./url.js').fileURLToPath(options.cwd) : options.cwd || '.');
  let input = stdio[0] === 0 && options.input === undefined ? undefined : piped;
  if (stdio[0] > 2) input = fs.readFileSync(stdio[0]);
  /** @type {(index: number) => Sink} */
  const sink = (index) => (stdio[index] === index ? 'inherit' : index === 2 && stdio[2] === stdio[1] && stdio[1] > 0 ? 'output' : 'capture');
  let finished;
  try {
    if (options.cwd) fs.accessSync(folder);
    const environment = /** @type {Pairs} */ (variables.map(([name, value]) => [name, String(value)]));
    finished = native.run([file, ...words], environment, folder, input, sink(1), sink(2), options.timeout || undefined);
  } catch (/** @type {any} */ cause) {
    return { error: failure(command, 'ENOENT', syscall, cause.message), status: null, signal: null, stdout: null, stderr: null };
  }
  const [status, ...captured] = finished;
  const [stdout, stderr] = captured.map((bytes, index) => {
    const target = stdio[index + 1];
    if (typeof target === 'number' && bytes.byteLength > 0) fs.writeSync(target, bytes);
    return target === 'pipe' ? buffer().toBytes(bytes) : null;
  });
  const result = { status, signal: status === null ? 'SIGTERM' : null, stdout, stderr };
  return status === null ? { error: failure(command, 'ETIMEDOUT', syscall), ...result } : result;
}

/** @param {Command} command @returns {Options} */
function runSync(command) {
  const { input = '', encoding } = command.options;
  const result = run(command, buffer().toBytes(input), 'spawnSync');
  const [stdout, stderr] = [result.stdout, result.stderr].map((bytes) => bytes && buffer().fromBytes(bytes, encoding));
  return { ...result, output: [null, stdout, stderr], pid: 2, stdout, stderr };
}

/** @param {Command} command @param {string} line */
function outputOf(command, line) {
  const { error, ...result } = runSync(command);
  if (!command.options.stdio && result.stderr) native.write(2, result.stderr);
  if (result.status === 0) return result.stdout;
  throw Object.assign(error ?? new Error(`Command failed: ${line}${result.stderr?.length ? `\n${result.stderr}` : ''}`), result);
}

class ChildProcess extends EventEmitter {
  pid = 2;
  killed = false;
  /** @type {number | null} */
  exitCode = null;
  /** @type {string | null} */
  signalCode = null;
  #hasStarted = false;

  /** @param {Command} command */
  constructor(command) {
    super();
    const { Readable } = require('./stream_readable.js');
    const { PassThrough } = require('./stream_writable.js');
    /** @type {Uint8Array[]} */
    const input = [];
    this.stdin = command.stdio[0] === 'pipe' ? new PassThrough().on('data', (chunk) => input.push(chunk)) : null;
    this.stdout = command.stdio[1] === 'pipe' ? new Readable() : null;
    this.stderr = command.stdio[2] === 'pipe' ? new Readable() : null;
    this.stdio = [this.stdin, this.stdout, this.stderr];
    const start = () => this.#start(command, buffer().Buffer.concat(input));
    // The child needs all of its input at once, and most scripts never end the input that they do not use.
    this.stdin?.on('end', () => defer(start));
    (this.stdin ? whenIdle : defer)(start);
  }

  /** @param {Command} command @param {Bytes} input */
  #start(command, input) {
    if (this.#hasStarted) return;
    this.#hasStarted = true;
    const result = this.killed ? { status: null, signal: 'SIGTERM' } : run(command, input, 'spawn');
    const isMissing = result.error?.code === 'ENOENT';
    Object.assign(this, { exitCode: isMissing ? -2 : result.status, signalCode: result.signal, killed: Boolean(result.signal) });
    this.emit(isMissing ? 'error' : 'spawn', result.error);
    for (const [stream, bytes] of [[this.stdout, result.stdout], [this.stderr, result.stderr]]) {
      stream?.push(bytes ?? '');
      stream?.push(null);
    }
    for (const event of isMissing ? ['close'] : ['exit', 'close']) defer(() => this.emit(event, this.exitCode, this.signalCode));
  }

  /** Only a child that has not started can still be stopped. */
  kill() {
    this.killed ||= !this.#hasStarted;
    return !this.#hasStarted;
  }

  // The parent waits either way.
  ref() {}
  unref() {}
}

/** @param {Command} command @param {string} line */
function collect(command, line) {
  const child = new ChildProcess({ ...command, stdio: ['pipe', 'pipe', 'pipe'] });
  /** @type {Uint8Array[][]} */
  const chunks = [[], []];
  [child.stdout, child.stderr].forEach((stream, index) => stream?.on('data', (chunk) => chunks[index].push(buffer().toBytes(chunk))));
  /** @type {Error | null} */
  let error = null;
  child.on('error', (cause) => (error = cause));
  return child.on('close', (code, signal) => {
    const { encoding = 'utf8' } = command.options;
    const [stdout, stderr] = chunks.map((parts) => buffer().fromBytes(buffer().Buffer.concat(parts), encoding));
    if (code !== 0) error ??= Object.assign(new Error(`Command failed: ${line}\n${stderr}`), { code, killed: child.killed, signal, cmd: line });
    command.callback?.(error, stdout, stderr);
  });
}

/** Makes `util.promisify` give both streams. @param {Callback} start */
function promisable(start) {
  /** @type {Callback} */
  const promised = (...values) => {
    let child;
    const promise = new Promise((resolve, reject) => {
      /** @type {Callback} */
      const done = (error, stdout, stderr) => (error ? reject(Object.assign(error, { stdout, stderr })) : resolve({ stdout, stderr }));
      child = start(...values, done);
    });
    return Object.assign(promise, { child });
  };
  return Object.assign(start, { [Symbol.for('nodejs.util.promisify.custom')]: promised });
}

/** @param {string} file @param {any[]} rest */
const lineOf = (file, rest) => [file, ...(rest.find(Array.isArray) ?? [])].join(' ');

/** @type {Record<string, Callback>} */
const functions = {
  spawn: (file, ...rest) => new ChildProcess(commandOf(file, rest)),
  spawnSync: (file, ...rest) => runSync(commandOf(file, rest)),
  exec: promisable((line, ...rest) => collect(commandOf(line, rest, true), line)),
  execSync: (line, ...rest) => outputOf(commandOf(line, rest, true), line),
  execFile: promisable((file, ...rest) => collect(commandOf(file, rest), lineOf(file, rest))),
  execFileSync: (file, ...rest) => outputOf(commandOf(file, rest), lineOf(file, rest)),
  ...refusing('child_process', ['fork']),
};

module.exports = { ...functions, ChildProcess };
