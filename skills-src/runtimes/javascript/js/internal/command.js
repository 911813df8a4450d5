// The command line of `node`, `bun`, `tsx` and `ts-node`.

const path = require('../node/path.js');
const { builtinModules, loadBuiltin } = require('./builtins.js');
const { defineLazily } = require('./globals.js');
const loader = require('./loader.js');
const state = require('./state.js');

const TAKES_VALUE = /^(-[eprCP]|-pe|--(eval|print|require|import|preload|loader|env-file|input-type|conditions|project|tsconfig|cwd))$/;
/** These tune an engine or a type checker, and change nothing that a script sees here. */
const HARMLESS = new RegExp(`^(-[TP]|--(${[
  'no-(warnings|deprecation|check|install)', 'trace-(warnings|deprecation|uncaught)', 'disable-warning', 'enable-source-maps',
  'experimental-(fetch|modules|json-modules|strip-types|transform-types|specifier-resolution|vm-modules|require-module|detect-module)',
  'max[-_](old|semi)[-_]space[-_]size', 'stack[-_](size|trace[-_]limit)', 'dns-result-order', 'use-(openssl|bundled|system)-ca',
  'transpile-?[oO]nly', 'harmony', 'esm', 'bun', 'silent', 'smol', 'project', 'tsconfig',
].join('|')}))$`);
const BUN_COMMANDS = ['add', 'build', 'create', 'i', 'init', 'install', 'pm', 'remove', 'test', 'update', 'upgrade', 'x'];
/** Packages that teach Node TypeScript, which it knows here. */
const TYPESCRIPT_LOADERS = /^(tsx|ts-node)(\/|$)/;

/** @param {string} message @param {number} code @returns {never} */
function refuse(message, code) {
  native.write(2, `${native.invocation.arguments[0]}: ${message}\n`);
  return native.exit(code);
}

/** Takes the interpreter's own options off the front. @param {string[]} words @param {boolean} isBun */
function takeOptions(words, isBun) {
  /** @type {{code?: string, prints?: boolean, checks?: boolean, type?: string, preloads: string[]}} */
  const options = { preloads: [] };
  let mayBeRun = isBun;
  while (words.length > 0 && (/^-./.test(words[0]) || (mayBeRun && words[0] === 'run'))) {
    const word = String(words.shift());
    if (word === '--') break;
    if (word === 'run') {
      mayBeRun = false;
      continue;
    }
    state.execArgv.push(word);
    const equals = word.startsWith('--') ? word.indexOf('=') : -1;
    const name = equals < 0 ? word : word.slice(0, equals);
    let value = equals < 0 ? '' : word.slice(equals + 1);
    if (equals < 0 && TAKES_VALUE.test(name) && !(name === '-p' && words[0] === '-e')) {
      value = words.shift() ?? refuse(`${name} requires an argument`, 9);
      state.execArgv.push(value);
    }
    if (name === '-v' || name === '--version') {
      native.write(1, isBun ? `${require('./bun.js').version}\n` : `v${state.version}\n`);
      native.exit(0);
    } else if (name === '-h' || name === '--help') {
      native.write(1, `Usage: ${native.invocation.arguments[0]} [options] [script | -e code | -p code | -] [arguments]\n`);
      native.exit(0);
    } else if (name === '-e' || name === '--eval') options.code = value;
    else if (['-p', '-pe', '--print'].includes(name)) Object.assign(options, { code: value, prints: true });
    else if (name === '-c' || name === '--check') options.checks = true;
    else if (['-r', '--require', '--import', '--preload'].includes(name)) options.preloads.push(value);
    else if (name === '--input-type') options.type = value;
    else if (name === '--env-file') require('../node/process.js').loadEnvFile(value);
    else if (name === '--cwd') require('../node/process.js').chdir(value);
    else if (/^--(experimental-)?loader$/.test(name) && TYPESCRIPT_LOADERS.test(value)) continue;
    else if (name === '--unhandled-rejections' && (value === 'throw' || value === 'strict')) continue;
    else if (!HARMLESS.test(name)) refuse(`${name} is not available in the sandbox`, 9);
  }
  return options;
}

/** Starts the script. Returns a promise of its end if it is an ES module. */
function start() {
  const [program, ...words] = native.invocation.arguments;
  const name = path.basename(program);
  const isBun = name === 'bun';
  if (isBun && BUN_COMMANDS.includes(words[0])) refuse(`${words[0]} is not available in the sandbox`, 127);
  // Packages take the global as the sign that they run on Bun.
  if (isBun) defineLazily('Bun', () => require('./bun.js'));
  const inherited = takeOptions(state.environment.NODE_OPTIONS?.match(/\S+/g) ?? [], false);
  state.execArgv.length = 0;
  const { code, prints, checks, type = inherited.type, preloads } = takeOptions(words, isBun);

  const script = code === undefined && words[0] !== '-' ? words.shift() : undefined;
  const given = path.resolve(script ?? (code === undefined ? '[stdin]' : '[eval]'));
  if (isBun && script !== undefined && words[0] === '--') words.shift();
  state.argv.push(name, ...(script === undefined ? words : [given, ...words]));
  for (const preload of [...inherited.preloads, ...preloads]) {
    if (!TYPESCRIPT_LOADERS.test(preload)) loader.createRequire(path.resolve('[preload]'))(preload);
  }

  if (script !== undefined) {
    const file = loader.resolve(given, given, 'require');
    return checks ? void loader.prepare(file) : loader.runMain(file);
  }
  for (const builtin of builtinModules) {
    if (!(builtin in globalThis)) defineLazily(builtin, () => loadBuiltin(builtin));
  }
  const text = code ?? native.decode(new Uint8Array(native.read(0)), 'utf8');
  const source = loader.prepare(given, text, !name.startsWith('node'));
  if (checks) return undefined;
  if (source.isModule || type === 'module') return loader.runMain(given, { ...source, isModule: true });
  const module = new loader.Module(given);
  const scope = { module, exports: module.exports, require: module.require };
  Object.assign(globalThis, scope, { __filename: path.basename(given), __dirname: '.' });
  const result = native.evaluateScript(given, source.code);
  if (prints) require('../node/console.js').log(result);
  return undefined;
}

module.exports = { start };
