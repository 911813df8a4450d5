// Which locales `Intl` has. Any other locale, and any option that is not implemented, is a RangeError that names it.

const { environment } = require('../internal/state.js');

/** @type {Map<string, any>} */
const tables = new Map();

/** One of the files in `locales/tables`. @param {string} name */
function table(name) {
  if (!tables.has(name)) tables.set(name, native.localeTable(name));
  return tables.get(name);
}

/** @param {string} what */
const lacking = (what) => new RangeError(`${what} is not available in the sandbox`);

/** @param {unknown} given @returns {string[]} */
function getCanonicalLocales(given) {
  const tags = (given === undefined ? [] : [given].flat()).map((tag) => {
    if (!/^([a-z]{2,3}|[a-z]{5,8})(-[a-z\d]{1,8})*$/i.test(`${tag}`)) throw new RangeError('Incorrect locale information provided');
    return `${tag}`.toLowerCase().replace(/^([a-z]+)(-[a-z]{4}\b)?(-[a-z]{2}\b)?/, (_, language, script = '', region = '') =>
      language + script.slice(0, 2).toUpperCase() + script.slice(2) + region.toUpperCase());
  });
  return [...new Set(tags)];
}

function defaultTag() {
  const [name] = (environment.LC_ALL || environment.LC_MESSAGES || environment.LANG || 'C').split(/[.@]/);
  return name === 'C' || name === 'POSIX' ? 'en-US' : name.replace('_', '-');
}

/** The locale that was asked for, as a tag. @param {unknown} given */
const tagOf = (given) => getCanonicalLocales(given).find((tag) => tag !== 'default' && tag !== 'und') ?? defaultTag();

/** The name of a tag's tables. @param {string} tag @returns {string | undefined} */
const find = (tag) => table('index').locales.find((/** @type {string} */ name) => name === tag || name.startsWith(`${tag}-`));

/** @param {string} tag @param {'dates' | 'numbers'} kind */
function tableOf(tag, kind) {
  const name = find(tag);
  if (!name) throw new RangeError(`The locale ${tag} is not available in the sandbox, which has ${table('index').locales.join(', ')}`);
  return table(`${name}.${kind}`);
}

/** The first of `values` is the default. @template T @param {Options} options @param {string} name @param {T[]} values @returns {T} */
function choice(options, name, values) {
  const value = options[name] === undefined ? values[0] : options[name];
  if (!values.includes(value)) throw new RangeError(`The value ${value} of the option ${name} is out of range, or not available in the sandbox`);
  return value;
}

/** Makes a class callable without `new`, as the older ones of `Intl` are. @template {Function} T @param {T} Kind */
function callable(Kind) {
  Object.assign(Kind, { supportedLocalesOf: (/** @type {unknown} */ given) => getCanonicalLocales(given).filter(find) });
  return new Proxy(Kind, { apply: (target, _, values) => Reflect.construct(target, values) });
}

/** @typedef {{type: string, value: string}} Part */

/** @param {Part[]} parts */
const textOf = (parts) => parts.map((part) => part.value).join('');

module.exports = { callable, choice, getCanonicalLocales, lacking, table, tableOf, tagOf, textOf };
