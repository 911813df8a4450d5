// `util.parseArgs`.

const { coded } = require('../internal/errors.js');
const state = require('../internal/state.js');

/** @param {string} code @param {string} message */
const mistake = (code, message) => coded(`ERR_PARSE_ARGS_${code}`, message, TypeError);

/** @param {Options} [config] */
function parseArgs({ args, options = {}, strict = true, allowPositionals = !strict } = {}) {
  /** @type {string[]} */
  const words = [...(args ?? state.argv.slice(state.execArgv.some((word) => /^-(e|p|-eval|-print)/.test(word)) ? 1 : 2))];
  /** @type {Options} */
  const values = Object.create(null);
  const positionals = [];
  /** @param {string} name */
  const takesValue = (name) => options[name]?.type === 'string';

  /** @param {string} name @param {string} spelled @param {string} [attached] */
  function take(name, spelled, attached) {
    const option = Object.hasOwn(options, name) ? options[name] : undefined;
    const value = attached ?? (takesValue(name) ? words.shift() : undefined);
    if (strict) {
      const both = `${option?.short ? `-${option.short}, ` : ''}--${name}`;
      if (!option) throw mistake('UNKNOWN_OPTION', `Unknown option '${spelled}'`);
      if (takesValue(name) && value === undefined) throw mistake('INVALID_OPTION_VALUE', `Option '${both} <value>' argument missing`);
      if (!takesValue(name) && value !== undefined) throw mistake('INVALID_OPTION_VALUE', `Option '${both}' does not take an argument`);
      if (attached === undefined && /^-./.test(value ?? '')) throw mistake('INVALID_OPTION_VALUE', `Option '${spelled}' argument is ambiguous.`);
    }
    values[name] = option?.multiple ? [...(values[name] ?? []), value ?? true] : (value ?? true);
  }

  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    if (word === '--') positionals.push(...words.splice(0));
    else if (word.startsWith('--')) {
      const [spelled, ...rest] = word.split('=');
      take(spelled.slice(2), spelled, rest.length > 0 ? rest.join('=') : undefined);
    } else if (/^-./.test(word)) {
      const [letter, rest] = [word[1], word.slice(2)];
      const name = Object.keys(options).find((long) => options[long].short === letter) ?? letter;
      take(name, `-${letter}`, (takesValue(name) && rest) || undefined);
      if (rest && !takesValue(name)) words.unshift(`-${rest}`);
    } else positionals.push(word);
  }
  if (positionals.length > 0 && !allowPositionals) {
    throw mistake('UNEXPECTED_POSITIONAL', `Unexpected argument '${positionals[0]}'. This command does not take positional arguments`);
  }
  for (const [name, option] of Object.entries(options)) {
    if (option.default !== undefined) values[name] ??= option.default;
  }
  return { values, positionals };
}

module.exports = { parseArgs };
