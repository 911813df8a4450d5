// `querystring`.

/** @param {string} text */
const unescape = (text) => native.parseQuery(`_=${text.replaceAll('+', '%2B').replaceAll('&', '%26')}`)[0][1];
/** @param {unknown} value */
const escape = (value) => (Object(value) === value ? '' : encodeURIComponent(String(value ?? '')));

/** @param {string} [query] @param {string} [separator] @param {string} [equals] */
function parse(query, separator, equals) {
  /** @type {Record<string, string | string[]>} */
  const values = Object.create(null);
  for (const pair of (query ?? '').split(separator ?? '&').filter(Boolean)) {
    const [name, ...rest] = pair.split(equals ?? '=').map((part) => unescape(part.replaceAll('+', ' ')));
    const value = rest.join(equals ?? '=');
    values[name] = name in values ? [values[name], value].flat() : value;
  }
  return values;
}

/** @param {object} [values] @param {string} [separator] @param {string} [equals] */
function stringify(values, separator, equals) {
  return Object.entries(values ?? {})
    .flatMap(([name, value]) => [value].flat().map((item) => escape(name) + (equals ?? '=') + escape(item)))
    .join(separator ?? '&');
}

module.exports = { parse, stringify, decode: parse, encode: stringify, escape, unescape };
