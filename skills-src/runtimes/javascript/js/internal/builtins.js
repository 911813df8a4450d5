// Node's modules, by the names that scripts use.

/** @type {Record<string, () => any>} */
const BUILTINS = {
  assert: () => require('../node/assert.js'),
  'assert/strict': () => require('../node/assert.js').strict,
  buffer: () => require('../node/buffer.js'),
  child_process: () => require('../node/child_process.js'),
  console: () => require('../node/console.js'),
  constants: () => require('../node/fs.js').constants,
  crypto: () => require('../node/crypto.js'),
  events: () => require('../node/events.js'),
  fs: () => require('../node/fs.js'),
  'fs/promises': () => require('../node/fs_promises.js'),
  http: () => require('../node/http.js').forProtocol('http:'),
  https: () => require('../node/http.js').forProtocol('https:'),
  module: () => require('./loader.js').Module,
  os: () => require('../node/os.js'),
  path: () => require('../node/path.js'),
  'path/posix': () => require('../node/path.js'),
  perf_hooks: () => require('../node/perf_hooks.js'),
  process: () => require('../node/process.js'),
  querystring: () => require('../node/querystring.js'),
  readline: () => require('../node/readline.js'),
  'readline/promises': () => require('../node/readline.js').promises,
  stream: () => require('../node/stream.js'),
  'stream/promises': () => require('../node/stream.js').promises,
  string_decoder: () => require('../node/string_decoder.js'),
  timers: () => require('../node/timers.js'),
  'timers/promises': () => require('../node/timers.js').promises,
  tty: () => ({ isatty: () => false, ...require('./errors.js').refusing('tty', ['ReadStream', 'WriteStream']) }),
  url: () => require('../node/url.js'),
  util: () => require('../node/util.js'),
  'util/types': () => require('../node/util_types.js'),
  zlib: () => require('../node/zlib.js'),
};

/** These import, and fail when used. */
const ABSENT = [
  'async_hooks', 'cluster', 'dgram', 'dns', 'dns/promises', 'http2', 'inspector', 'net', 'tls', 'v8', 'vm',
  'worker_threads',
];

const builtinModules = [...Object.keys(BUILTINS), ...ABSENT];
/** @type {Map<string, any>} */
const loaded = new Map();

/** @param {string} specifier */
function isBuiltin(specifier) {
  return builtinModules.includes(specifier.startsWith('node:') ? specifier.slice(5) : specifier);
}

/** @param {string} specifier */
function loadBuiltin(specifier) {
  const name = specifier.startsWith('node:') ? specifier.slice(5) : specifier;
  if (!loaded.has(name)) loaded.set(name, BUILTINS[name]?.() ?? require('./absent.js').absentModule(name));
  return loaded.get(name);
}

module.exports = { builtinModules, isBuiltin, loadBuiltin };
