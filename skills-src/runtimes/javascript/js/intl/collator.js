// `Intl.Collator`, for the languages that keep Unicode's default order: by letter, then by accent, then by case.

const { callable, choice, lacking, table, tagOf } = require('./locales.js');

const DEFAULT_ORDER = /^(en|de|fr|it|nl|pt)(-(?!CA$)[A-Z]{2})?$|^en-CA$/;
/** These languages depart from the default order only outside ASCII. */
const DEFAULT_IN_ASCII = /^(es|fr|ja|ko|pl|ru|sv|zh)(-[A-Z]{2})?$/;
/** The default order has these after all of the table's letters, and in the order of their codes. */
const LATE_SCRIPTS = [/[\uac00-\ud7a3]/, /[\u4e00-\u9fff]/];
/** A weight is one character of a key. This is the lowest, since `\0` ends a level. */
const LOWEST = 1;
const MAX_KEPT_KEYS = 50_000;

/** @typedef {[letters: string, accents: string, cases: string]} Weights */

/** @type {Map<string, Weights>} */
const known = new Map();
const weight = String.fromCharCode;

/** @param {string} text @param {string} [letterCase] In place of each letter's own. @returns {Weights} */
function joinedWeights(text, letterCase) {
  /** @type {Weights} */
  const all = ['', '', ''];
  for (const character of text) {
    if (!known.has(character)) known.set(character, weightsOf(character));
    const own = /** @type {Weights} */ (known.get(character));
    all[0] += own[0];
    all[1] += own[1];
    all[2] += letterCase && own[0] ? letterCase : own[2];
  }
  return all;
}

/** @param {string} character @returns {Weights} */
function weightsOf(character) {
  const { ignored, marks, letters, variants } = table('collation');
  const plain = weight(LOWEST);
  if (letters.includes(character)) return [weight(LOWEST + letters.indexOf(character)), plain, plain];
  if (Object.hasOwn(variants, character)) {
    // Katakana follow hiragana as capitals follow small letters.
    const isUpper = character !== character.toLowerCase() || /[\u30a0-\u30ff]/.test(character);
    const isPlainUpper = isUpper && character.toLowerCase() === variants[character];
    return joinedWeights(variants[character], weight(LOWEST + (isPlainUpper ? 2 : isUpper ? 3 : 1)));
  }
  if (marks.includes(character)) return ['', weight(LOWEST + 1 + marks.indexOf(character)), plain];
  if (ignored.includes(character)) return ['', '', ''];
  const script = LATE_SCRIPTS.findIndex((pattern) => pattern.test(character));
  if (script >= 0) return [weight(LOWEST + letters.length + script) + character, plain, plain];
  if (character.normalize('NFD') !== character) return joinedWeights(character.normalize('NFD'));
  throw lacking(`The alphabetical order of U+${character.codePointAt(0)?.toString(16).toUpperCase()}`);
}

/** Spells a number so that a longer one sorts later. @param {string} run @returns {Weights} */
function numberWeights(run) {
  const digits = run.replace(/^0+(?=\d)/, '');
  return [joinedWeights('0')[0] + weight(digits.length) + digits, weight(LOWEST), weight(LOWEST)];
}

class Collator {
  #options;
  /** A sort compares each text many times. @type {Map<string, string>} */
  #keys = new Map();

  /** @param {unknown} [locales] @param {Options} [given] */
  constructor(locales, given = {}) {
    const locale = tagOf(locales);
    if (!DEFAULT_ORDER.test(locale) && !DEFAULT_IN_ASCII.test(locale)) throw lacking(`The alphabetical order of the locale ${locale}`);
    this.#options = {
      locale,
      usage: choice(given, 'usage', ['sort']),
      sensitivity: choice(given, 'sensitivity', ['variant', 'base', 'accent', 'case']),
      ignorePunctuation: Boolean(given.ignorePunctuation),
      collation: choice(given, 'collation', ['default']),
      numeric: Boolean(given.numeric),
      caseFirst: choice(given, 'caseFirst', ['false', 'lower', 'upper']),
    };
  }

  /** @param {string} given */
  #keyOf(given) {
    let key = this.#keys.get(given);
    if (key !== undefined) return key;
    const { locale, sensitivity, ignorePunctuation, numeric, caseFirst } = this.#options;
    if (!DEFAULT_ORDER.test(locale) && /[^\0-~]/.test(given)) throw lacking(`The alphabetical order of the locale ${locale} outside ASCII`);
    const text = ignorePunctuation ? given.normalize().replace(/[\p{P}\s]/gu, '') : given.normalize();
    const runs = (numeric ? text.split(/(\d+)/) : [text]).map((run, index) => (index % 2 ? numberWeights(run) : joinedWeights(run)));
    const [letters, accents, cases] = [0, 1, 2].map((level) => runs.map((run) => run[level]).join(''));
    /** @param {string} own */
    const isUpper = (own) => own > weight(LOWEST + 1);
    const byCase = caseFirst === 'upper' ? cases.replace(/[^]/g, (own) => weight(own.charCodeAt(0) + (isUpper(own) ? 0 : 4))) : cases;
    if (sensitivity === 'base') key = letters;
    else if (sensitivity === 'accent') key = `${letters}\0${accents}`;
    else if (sensitivity === 'variant') key = `${letters}\0${accents}\0${byCase}`;
    else {
      const ofLetters = [...cases].filter((_, index) => accents[index] === weight(LOWEST));
      key = `${letters}\0${ofLetters.map((own) => Number(isUpper(own) !== (caseFirst === 'upper'))).join('')}`;
    }
    if (this.#keys.size === MAX_KEPT_KEYS) this.#keys.clear();
    this.#keys.set(given, key);
    return key;
  }

  /** @type {(left: unknown, right: unknown) => number} */
  #compare = (left, right) => {
    const [first, second] = [this.#keyOf(`${left}`), this.#keyOf(`${right}`)];
    return first < second ? -1 : Number(first > second);
  };

  get compare() {
    return this.#compare;
  }

  resolvedOptions() {
    return { ...this.#options };
  }
}

module.exports = { Collator: callable(Collator) };
