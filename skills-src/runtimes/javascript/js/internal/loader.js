// Loads ES modules, CommonJS and JSON, each from any other.

const path = require('../node/path.js');
const { builtinModules, isBuiltin, loadBuiltin } = require('./builtins.js');
const state = require('./state.js');

/** @typedef {{isModule: boolean, code: string}} Source */

/** What Bun and tsx let a TypeScript module use, though it is CommonJS's. @type {Record<string, string>} */
const COMMONJS_NAMES = {
  require: 'import.meta.require',
  module: 'import.meta.require.cache[import.meta.filename] ?? {}',
  __filename: 'import.meta.filename',
  __dirname: 'import.meta.dirname',
};

/** @type {Record<string, Module>} */
const cache = Object.create(null);
/** The engine's number for each file or built-in module that was imported. @type {Map<string, number>} */
const numbers = new Map();
/** @type {Module | undefined} */
let main;

const errors = () => require('./errors.js');
/** @param {string} file */
const isTypeScript = (file) => /\.[cm]?ts$/.test(file);
/** @param {string | object} place A path or a file URL. @returns {string} */
const toPath = (place) => (`${place}`.startsWith('file:') ? require('../node/url.js').fileURLToPath(place) : `${place}`);
/** @param {string} file @returns {string} */
const toUrl = (file) => (/^[\w./-]*$/.test(file) ? `file://${file}` : require('../node/url.js').pathToFileURL(file).href);

class Module {
  static Module = Module;
  static builtinModules = builtinModules;
  static isBuiltin = isBuiltin;
  static createRequire = createRequire;

  /** @param {string} filename @param {Module} [parent] */
  constructor(filename, parent) {
    this.id = filename;
    this.path = path.dirname(filename);
    /** @type {any} */
    this.exports = {};
    this.filename = filename;
    this.loaded = false;
    /** @type {Module | null} */
    this.parent = parent ?? null;
    /** @type {Callback} */
    this.require = createRequire(filename, this);
  }
}

/** Searches `NODE_PATH`, of which a skill's code gets only the folders in a skill. @param {string} specifier @param {string} importer */
function findListed(specifier, importer) {
  const folders = (state.environment.NODE_PATH ?? '').split(':').filter(Boolean).map((folder) => path.resolve(folder));
  for (const folder of folders.filter((each) => each.startsWith('/skills/') || !importer.startsWith('/skills/'))) {
    // A package's `exports` count only when the package is found by its name.
    const name = path.basename(folder) === 'node_modules' ? specifier : `./${specifier}`;
    try {
      return native.resolve(name, folder, 'require', false);
    } catch {
      continue;
    }
  }
  return undefined;
}

/** @param {string} specifier @param {string} importer @param {'import' | 'require'} condition */
function resolve(specifier, importer, condition) {
  if (isBuiltin(specifier)) return specifier;
  if (/^(node|bun):|^bun$/.test(specifier)) throw errors().unavailable(specifier);
  try {
    return native.resolve(toPath(specifier), path.dirname(importer), condition, isTypeScript(importer));
  } catch (cause) {
    const isImport = condition === 'import';
    const isPackage = !/^(\.|\/|file:)/.test(specifier);
    const listed = isPackage && !isImport && findListed(specifier, importer);
    if (listed) return listed;
    const kind = isImport && isPackage ? 'package' : 'module';
    const { message } = /** @type {Error} */ (cause);
    const what = message.startsWith('Cannot find') ? `Cannot find ${kind} '${specifier}'` : message;
    const where = specifier === importer ? '' : `${isImport ? ' imported from' : '\nRequire stack:\n-'} ${importer}`;
    throw errors().coded(isImport ? 'ERR_MODULE_NOT_FOUND' : 'MODULE_NOT_FOUND', what + where);
  }
}

/** @param {string} file */
function read(file) {
  try {
    const descriptor = native.open(file, 'r');
    const text = native.decode(new Uint8Array(native.read(descriptor)), 'utf8');
    native.close(descriptor);
    return text.startsWith('\ufeff') ? text.slice(1) : text;
  } catch (cause) {
    throw typeof cause === 'number' ? errors().systemError(cause, 'open', file) : cause;
  }
}

/** @param {string} file @returns {Source} */
function prepare(file, text = read(file), isTyped = isTypeScript(file)) {
  const plain = text.startsWith('#!') ? `//${text.slice(2)}` : text;
  const prepared = native.prepare(file, plain, isTyped);
  if ('mistake' in prepared) {
    const lines = prepared.before.split('\n');
    const error = new SyntaxError(prepared.mistake);
    error.stack = `${error}\n    at ${file}:${lines.length}:${lines[lines.length - 1].length + 1}`;
    throw error;
  }
  const { isModule, code, lines, freeNames } = prepared;
  if (code === null) return { isModule, code: plain };
  state.sourceLines.set(file, lines);
  const borrowed = isModule ? freeNames.filter((name) => Object.hasOwn(COMMONJS_NAMES, name)) : [];
  return { isModule, code: borrowed.map((name) => `const ${name} = ${COMMONJS_NAMES[name]}; `).join('') + code };
}

/** @param {string} file @param {Source} source */
function parseModule(file, source) {
  const number = native.parseModule(file, source.code);
  numbers.set(file, number);
  return number;
}

/** @param {string} file @param {number} number */
function requireModule(file, number) {
  const evaluated = native.evaluateModule(number);
  const [status, reason] = native.promiseState(evaluated);
  if (status === 'pending') {
    throw errors().coded('ERR_REQUIRE_ASYNC_MODULE', `require() cannot load ${file}, which uses top-level await`);
  }
  if (status === 'fulfilled') return native.namespace(number);
  evaluated.catch(() => {});
  throw reason;
}

/** @param {Module} module @param {Source} [known] */
function evaluate(module, known) {
  const file = module.filename;
  if (file.endsWith('.node')) throw errors().unavailable(`The native addon ${file}`);
  if (file.endsWith('.json')) {
    module.exports = JSON.parse(read(file));
    return;
  }
  const source = known ?? prepare(file);
  if (source.isModule) {
    module.exports = requireModule(file, numbers.get(file) ?? parseModule(file, source));
    return;
  }
  const wrapped = `(function (exports, require, module, __filename, __dirname) {${source.code}\n})`;
  native.evaluateScript(file, wrapped).call(module.exports, module.exports, module.require, module, file, module.path);
}

/** @param {Module} module @param {Source} [source] */
function load(module, source) {
  cache[module.filename] = module;
  try {
    evaluate(module, source);
    module.loaded = true;
  } finally {
    if (!module.loaded) delete cache[module.filename];
  }
  return module;
}

/** @param {string | object} importer @param {Module} [parent] */
function createRequire(importer, parent) {
  const from = toPath(importer).replace(/\/$/, '/index.js');
  /** @param {string} specifier */
  function requireFrom(specifier) {
    if (isBuiltin(specifier)) return loadBuiltin(specifier);
    const file = resolve(specifier, from, 'require');
    return (cache[file] ?? load(new Module(file, parent))).exports;
  }
  requireFrom.resolve = (/** @type {string} */ specifier) => resolve(specifier, from, 'require');
  requireFrom.cache = cache;
  return Object.defineProperty(requireFrom, 'main', { get: () => main, enumerable: true });
}

/** An ES module whose default export is the value, and whose other exports are its properties. @param {any} value */
function wrap(value) {
  const names = Object(value) === value && !Array.isArray(value) ? Object.keys(value) : [];
  const exported = Object.create(names.length > 0 ? value : null, { default: { value } });
  return native.syntheticModule([...new Set(['default', ...names])], () => exported);
}

/** @param {string} specifier */
function importModule(specifier, importer = path.resolve('[eval]')) {
  const file = resolve(specifier, importer, 'import');
  let number = numbers.get(file);
  if (number !== undefined) return number;
  if (isBuiltin(file)) number = wrap(loadBuiltin(file));
  else if (cache[file]) number = wrap(cache[file].exports);
  else {
    const source = /\.(json|node)$/.test(file) ? undefined : prepare(file);
    // CommonJS has no names to link to until it has run, so it runs ahead of the ES modules beside it.
    number = source?.isModule ? parseModule(file, source) : wrap(load(new Module(file), source).exports);
  }
  numbers.set(file, number);
  return number;
}

/** @param {object} meta @param {string} file */
function describeModule(meta, file) {
  const dirname = path.dirname(file);
  Object.assign(meta, {
    url: toUrl(file),
    filename: file,
    dirname,
    main: file === main?.filename,
    /** @param {string} specifier */
    resolve(specifier) {
      if (isBuiltin(specifier)) return specifier.replace(/^(node:)?/, 'node:');
      return toUrl(specifier.startsWith('.') ? path.join(dirname, specifier) : resolve(specifier, file, 'import'));
    },
    // The rest are Bun's.
    path: file,
    dir: dirname,
    file: path.basename(file),
    env: state.environment,
    require: createRequire(file),
  });
}

/** Returns a promise of the script's end if it is an ES module. @param {string} file */
function runMain(file, source = prepare(file)) {
  main = new Module(file);
  main.id = '.';
  if (!source.isModule) return void load(main, source);
  cache[file] = main;
  return native.evaluateModule(parseModule(file, source));
}

native.setModuleHooks(importModule, describeModule);

module.exports = { Module, createRequire, resolve, prepare, runMain };
