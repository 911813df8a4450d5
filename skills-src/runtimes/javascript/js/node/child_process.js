// `child_process`. A child is another sandboxed instance.

const { coded, refusing, unavailable } = require('../internal/errors.js');
const state = require('../internal/state.js');
const path = require('./path.js');

/** @typedef {{file: string, words: string[], options: Options, stdio: any[], callback?: Callback}} Command */

const MAX_BUFFER = 1024 * 1024;
/** Linux's numbers. @type {Record<string, number>} */
const ERROR_NUMBERS = { ENOENT: -2, ENOBUFS: -105, ETIMEDOUT: -110 };
const PROGRAM_FOLDER = /^(\/usr(\/local)?)?\/bin\/(?=[^/]+$)/;

const buffer = () => require('./buffer.js');
const fs = () => require('./fs_sync.js');

/** Each stream as `pipe`, `ignore` or one of the script's descriptors. @param {any} stdio */
function streamsOf(stdio) {
  if (Array.isArray(stdio) && stdio.length > 3) throw unavailable('More than three streams in the option stdio');
  return [0, 1, 2].map((index) => {
    const given = (Array.isArray(stdio) ? stdio[index] : stdio) ?? 'pipe';
    const stream = given === 'inherit' ? index : (given.fd ?? given);
    if (typeof stream !== 'number' && stream !== 'pipe' && stream !== 'ignore') throw unavailable(`The value ${given} in the option stdio`);
    return stream;
  });
}

/** @param {string} file @param {any[]} rest Arguments, options and a callback, each optional. @returns {Command} */
function commandOf(file, rest, shell = false) {
  const words = (rest.find(Array.isArray) ?? []).map(String);
  const options = rest.find((value) => value && typeof value === 'object' && !Array.isArray(value)) ?? {};
  const refused = ['uid', 'gid', 'argv0'].find((name) => options[name] !== undefined);
  if (refused) throw unavailable(`The option ${refused} of child_process`);
  const command = { file, words, options, stdio: streamsOf(options.stdio), callback: rest.find((value) => typeof value === 'function') };
  if (!shell && !options.shell) return command;
  return { ...command, file: typeof options.shell === 'string' ? options.shell : 'sh', words: ['-c', [file, ...words].join(' ')] };
}

/** @param {Command} command @param {string} code @param {string} syscall @param {string} [why] */
function failure({ file, words }, code, syscall, why) {
  const error = new Error(`${syscall} ${file} ${code}${why ? ` (${why})` : ''}`);
  return Object.assign(error, { errno: ERROR_NUMBERS[code], code, syscall: `${syscall} ${file}`, path: file, spawnargs: words });
}

/** What the host needs to start it. @param {Command} command @returns {[string[], Pairs, string]} */
function invocationOf({ file, words, options }) {
  const variables = Object.entries(options.env ?? state.environment).filter(([, value]) => value !== undefined);
  // This keeps a Python that a skill's script starts from importing files of the workspace.
  if (state.argv[1]?.startsWith('/skills/')) variables.push(['SKILLCELL_CONFINED_IMPORTS', 'all']);
  const folder = path.resolve(options.cwd?.href ? require('./url.js').fileURLToPath(options.cwd) : options.cwd || '.');
  if (options.cwd) fs().accessSync(folder);
  return [[file.replace(PROGRAM_FOLDER, ''), ...words], variables.map(([name, value]) => [name, String(value)]), folder];
}

/** @param {Command} command @returns {Options} */
function runSync(command) {
  const { stdio, options: { input: piped, encoding, timeout, killSignal = 'SIGTERM', maxBuffer = MAX_BUFFER } } = command;
  let input = stdio[0] === 0 && piped === undefined ? undefined : buffer().toBytes(piped ?? '');
  if (stdio[0] > 2 && piped === undefined) input = fs().readFileSync(stdio[0]);
  /** @type {(index: number) => Sink} */
  const sink = (index) => (stdio[index] === index ? 'inherit' : index === 2 && stdio[2] === stdio[1] && stdio[1] > 0 ? 'output' : 'capture');
  let finished;
  try {
    finished = native.run(...invocationOf(command), input, sink(1), sink(2), timeout || undefined);
  } catch (/** @type {any} */ cause) {
    const error = failure(command, 'ENOENT', 'spawnSync', cause.message);
    return { error, status: null, signal: null, output: null, pid: 0, stdout: null, stderr: null };
  }
  const [status, ...captured] = finished;
  const [stdout, stderr] = captured.map((bytes, index) => {
    const target = stdio[index + 1];
    if (typeof target === 'number' && bytes.byteLength > 0) fs().writeSync(target, bytes);
    return target === 'pipe' ? buffer().fromBytes(buffer().toBytes(bytes), encoding) : null;
  });
  const isTooLong = captured.some((bytes, index) => stdio[index + 1] === 'pipe' && bytes.byteLength > maxBuffer);
  const result = { status, signal: status === null ? killSignal : null, output: [null, stdout, stderr], pid: 2, stdout, stderr };
  return status === null || isTooLong ? { error: failure(command, isTooLong ? 'ENOBUFS' : 'ETIMEDOUT', 'spawnSync'), ...result } : result;
}

/** @param {Command} command @param {string} line */
function outputOf(command, line) {
  const { error, ...result } = runSync(command);
  if (!command.options.stdio && result.stderr) native.write(2, result.stderr);
  if (result.status === 0 && !error) return result.stdout;
  throw Object.assign(error ?? new Error(`Command failed: ${line}${result.stderr?.length ? `\n${result.stderr}` : ''}`), result);
}

/** Programs are not files here, so only the shell knows which there are. @param {[string[], Pairs, string]} invocation */
function isAvailable([[program], environment, folder]) {
  if (program.includes('/')) return fs().existsSync(path.resolve(folder, program));
  if (/^(sh|bash|node|python3)$/.test(program)) return true;
  return native.run(['sh', '-c', 'command -v -- "$1"', 'sh', program], environment, folder, '', 'capture', 'capture')[0] === 0;
}

/** @param {Command} command */
function spawn(command) {
  return new (require('../internal/child.js').ChildProcess)(command, (channels) => {
    try {
      const invocation = invocationOf(command);
      if (!isAvailable(invocation)) throw unavailable(command.file);
      return native.spawn(...invocation, channels);
    } catch (/** @type {any} */ cause) {
      throw failure(command, 'ENOENT', 'spawn', cause.message);
    }
  });
}

/** @param {Command} command @param {string} line */
function collect(command, line) {
  const { encoding = 'utf8', maxBuffer = MAX_BUFFER, killSignal } = command.options;
  const child = spawn({ ...command, stdio: ['pipe', 'pipe', 'pipe'] });
  /** @type {Error | null} */
  let error = null;
  const chunks = ['stdout', 'stderr'].map((name, index) => {
    /** @type {Uint8Array[]} */
    const parts = [];
    let room = maxBuffer;
    child.stdio[index + 1].on('data', (/** @type {Bytes} */ chunk) => {
      const bytes = buffer().toBytes(chunk);
      parts.push(bytes.subarray(0, Math.max(room, 0)));
      room -= bytes.length;
      if (room >= 0) return;
      error ??= coded('ERR_CHILD_PROCESS_STDIO_MAXBUFFER', `${name} maxBuffer length exceeded`, RangeError);
      child.kill(killSignal);
    });
    if (encoding !== 'buffer' && encoding !== null) child.stdio[index + 1].setEncoding(encoding);
    return parts;
  });
  child.on('error', (cause) => (error = cause));
  return child.on('close', (code, signal) => {
    const [stdout, stderr] = chunks.map((parts) => buffer().fromBytes(buffer().Buffer.concat(parts), encoding && encoding !== 'buffer' ? 'utf8' : null));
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
  spawn: (file, ...rest) => spawn(commandOf(file, rest)),
  spawnSync: (file, ...rest) => runSync(commandOf(file, rest)),
  exec: promisable((line, ...rest) => collect(commandOf(line, rest, true), line)),
  execSync: (line, ...rest) => outputOf(commandOf(line, rest, true), line),
  execFile: promisable((file, ...rest) => collect(commandOf(file, rest), lineOf(file, rest))),
  execFileSync: (file, ...rest) => outputOf(commandOf(file, rest), lineOf(file, rest)),
  ...refusing('child_process', ['fork']),
};

module.exports = {
  ...functions,
  get ChildProcess() {
    return require('../internal/child.js').ChildProcess;
  },
};
