// How a locale writes numbers, percentages and sums of money. In a pattern, `{n}` stands for the digits.

const CURRENCIES = Intl.supportedValuesOf('currency');
const TOKENS = { minusSign: '{-}', plusSign: '{+}', percentSign: '{%}', currency: '{c}' };

function patternOf(locale, options, value) {
  const parts = new Intl.NumberFormat(locale, options).formatToParts(value).map(({ type, value: text }) =>
    (type === 'literal' ? text : type === 'compact' ? `{k${text}}` : (TOKENS[type] ?? '{n}')));
  return parts.join('').replace(/(\{n\})+/, '{n}');
}

/** Without a sign, with a minus and with a plus. */
const signed = (locale, options) =>
  [patternOf(locale, options, 1), patternOf(locale, options, -1), patternOf(locale, { ...options, signDisplay: 'always' }, 1)];

function partOf(locale, options, value, type) {
  return new Intl.NumberFormat(locale, options).formatToParts(value).filter((part) => part.type === type).map((part) => part.value);
}

/** For each power of ten from 3, the pattern and the power by which it divides. */
function compactOf(locale, compactDisplay) {
  const options = { notation: 'compact', compactDisplay };
  return Array.from({ length: 17 }, (_, index) => {
    const value = 2 * 10 ** (index + 3);
    return [patternOf(locale, options, value), index + 4 - partOf(locale, options, value, 'integer').join('').length];
  });
}

function moneyOf(locale) {
  const layouts = [];
  function describe(currency, currencyDisplay) {
    const options = { style: 'currency', currency, currencyDisplay };
    const layout = JSON.stringify([...signed(locale, options), ...signed(locale, { ...options, currencySign: 'accounting' })]);
    if (!layouts.includes(layout)) layouts.push(layout);
    return [partOf(locale, options, 1, 'currency')[0], layouts.indexOf(layout)];
  }
  // The first layout is that of a currency which is shown by its code.
  describe('CHF', 'code');
  const unusual = (display) => Object.fromEntries(CURRENCIES.map((currency) => [currency, describe(currency, display)])
    .filter(([currency, [symbol, layout]]) => symbol !== currency || layout > 0));
  const displays = { symbol: unusual('symbol'), narrowSymbol: unusual('narrowSymbol'), code: unusual('code') };
  return { ...displays, layouts: layouts.map((layout) => JSON.parse(layout)) };
}

export function numberTable(locale) {
  return {
    point: partOf(locale, {}, 1.5, 'decimal')[0],
    group: partOf(locale, {}, 1e6, 'group')[0],
    minus: partOf(locale, {}, -1, 'minusSign')[0],
    nan: partOf(locale, {}, NaN, 'nan')[0],
    laterGroups: partOf(locale, {}, 1e9, 'integer')[1].length,
    groupsThousands: partOf(locale, {}, 1000, 'group').length > 0,
    decimal: signed(locale, {}),
    percent: signed(locale, { style: 'percent' }),
    short: compactOf(locale, 'short'),
    // In other languages these words are inflected.
    long: locale.startsWith('en-') ? compactOf(locale, 'long') : null,
    ...moneyOf(locale),
  };
}

/** The currencies that do not have two decimal places. */
export function currencyDigits() {
  const digitsOf = (currency) => new Intl.NumberFormat('en', { style: 'currency', currency }).resolvedOptions().maximumFractionDigits;
  return Object.fromEntries(CURRENCIES.map((currency) => [currency, digitsOf(currency)]).filter(([, digits]) => digits !== 2));
}
