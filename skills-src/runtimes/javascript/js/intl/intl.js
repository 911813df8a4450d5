// `Intl`, and what the `toLocale` methods need of it.

const { refusing } = require('../internal/errors.js');
const { defineLazily } = require('../internal/globals.js');
const { getCanonicalLocales, lacking, tagOf } = require('./locales.js');

const MAX_KEPT = 64;
const FILES = {
  Collator: './collator.js', DateTimeFormat: './date_time_format.js', NumberFormat: './number_format.js',
  ListFormat: './english.js', PluralRules: './english.js', RelativeTimeFormat: './english.js',
};

/** `Segmenter` is left out, since packages that find it missing do without it. @type {Options} */
const Intl = { getCanonicalLocales, ...refusing('Intl', ['DisplayNames', 'Locale', 'supportedValuesOf']) };
for (const [name, file] of Object.entries(FILES)) defineLazily(name, () => require(file)[name], Intl);

/** @type {Map<string, any>} */
const kept = new Map();

/** Methods such as `localeCompare` are called in loops with the same settings. @param {keyof FILES} name @param {unknown[]} settings */
function shared(name, ...settings) {
  const key = settings.every((setting) => setting === undefined) ? name : name + JSON.stringify(settings);
  if (!kept.has(key)) {
    if (kept.size === MAX_KEPT) kept.clear();
    kept.set(key, new (require(FILES[name])[name])(...settings));
  }
  return kept.get(key);
}

/** @param {string} text @param {unknown} locales @param {boolean} toUpper */
function changeCase(text, locales, toUpper) {
  const [language] = tagOf(locales).split('-');
  if (language === 'lt' || (language === 'el' && toUpper)) throw lacking(`Changing case in the locale ${language}`);
  // These two have a dotted and a dotless i, each in both cases.
  if (language !== 'tr' && language !== 'az') return toUpper ? text.toUpperCase() : text.toLowerCase();
  return toUpper ? text.replaceAll('i', 'İ').toUpperCase() : text.replaceAll('İ', 'i').replaceAll('I', 'ı').toLowerCase();
}

module.exports = { Intl, changeCase, shared };
