// `process`.

const loop = require('../internal/loop.js');
const state = require('../internal/state.js');
const EventEmitter = require('./events.js');
const path = require('./path.js');

const errors = () => require('../internal/errors.js');
const stdio = () => require('../internal/stdio.js');

/** @param {[number, number]} [since] */
function hrtime(since = [0, 0]) {
  const nanos = Math.round(native.now() * 1e6) - since[0] * 1e9 - since[1];
  return [Math.floor(nanos / 1e9), nanos % 1e9];
}
hrtime.bigint = () => BigInt(Math.round(native.now() * 1e6));

const members = {
  title: 'node',
  argv: state.argv,
  argv0: native.invocation.arguments[0],
  execArgv: state.execArgv,
  execPath: path.basename(native.invocation.arguments[0]),
  env: new Proxy(state.environment, {
    set(target, name, value) {
      if (name === 'TZ') native.setLocalZone(String(value));
      return Reflect.set(target, name, String(value));
    },
  }),
  // Scripts choose paths and commands by the platform, and Linux's are the ones that the sandbox has.
  platform: 'linux',
  arch: 'wasm32',
  version: `v${state.version}`,
  versions: { node: state.version },
  release: { name: 'node' },
  pid: native.ownNumber(),
  ppid: 0,
  exit: loop.exit,
  nextTick: loop.nextTick,
  hrtime,
  cwd: () => state.folder,
  uptime: () => (native.now() - state.started) / 1e3,
  umask: (/** @type {unknown} */ mask) => require('./fs_modes.js').umask(mask),
  getuid: () => 1000,
  getgid: () => 1000,
  get exitCode() {
    return state.exitCode;
  },
  set exitCode(code) {
    state.exitCode = code;
  },
  get stdin() {
    return stdio().stdin;
  },
  get stdout() {
    return stdio().stdout;
  },
  get stderr() {
    return stdio().stderr;
  },
  /** @param {string} folder */
  chdir(folder) {
    const target = path.resolve(folder);
    errors().attempt(() => native.chdir(target), 'chdir', state.folder, folder);
    state.folder = target;
  },
  memoryUsage() {
    const size = native.memorySize();
    return { rss: size, heapTotal: size, heapUsed: size, external: 0, arrayBuffers: 0 };
  },
  /** @param {string | Error} warning */
  emitWarning(warning) {
    native.write(2, `${warning instanceof Error ? warning : `Warning: ${warning}`}\n`);
  },
  loadEnvFile(file = '.env') {
    const values = require('./util.js').parseEnv(require('./fs_sync.js').readFileSync(file, 'utf8'));
    for (const [name, value] of Object.entries(values)) state.environment[name] ??= value;
  },
  /** @param {number} pid @param {string | number} [signal] */
  kill(pid, signal = 'SIGTERM') {
    if (pid === members.pid && process.listenerCount(`${signal}`) > 0) loop.defer(() => process.emit(`${signal}`, signal));
    else if (!native.kill(Math.abs(pid), require('../internal/child.js').signalNumber(signal))) throw errors().coded('ESRCH', 'kill ESRCH');
    return true;
  },
};

const process = /** @type {InstanceType<typeof EventEmitter> & typeof members} */ (
  Object.defineProperties(new EventEmitter(), Object.getOwnPropertyDescriptors(members))
);
Object.defineProperty(process, Symbol.toStringTag, { value: 'process' });
state.emit = (event, ...values) => process.emit(event, ...values);

module.exports = process;
