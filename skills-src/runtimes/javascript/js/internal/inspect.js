// Shows a value as Node does.

const CUSTOM = Symbol.for('nodejs.util.inspect.custom');
const DEFAULTS = { depth: 2, breakLength: 80, compact: 3, maxArrayLength: 100, maxStringLength: 10_000, sorted: false };
/** The terminal's colour for each kind of value. @type {Record<string, number>} */
const COLOURS = { number: 33, bigint: 33, boolean: 33, string: 32, symbol: 32, undefined: 90, null: 1, special: 36, date: 35, regexp: 31 };
/** @type {Record<string, string>} */
const ESCAPES = { '\n': '\\n', '\t': '\\t', '\r': '\\r', '\b': '\\b', '\f': '\\f', '\\': '\\\\' };

/** @typedef {{options: Options, ancestors: object[], circular: object[], indent: number, deepest: number}} Walk */
/** @typedef {{base?: string, open: string, close: string, entries?: () => string[], isList?: boolean}} Shape */

/** @param {string} text */
function quote(text) {
  const mark = ["'", '"', '`'].find((candidate) => !text.includes(candidate)) ?? "'";
  const escaped = text.replace(/[\p{Cc}\\]/gu, (character) =>
    ESCAPES[character] ?? `\\x${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`);
  return mark + escaped.replaceAll(mark, `\\${mark}`) + mark;
}

/** @param {number} count @param {string} noun */
const counted = (count, noun) => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** @param {string} text @param {string} kind @param {Walk} walk */
const paint = (text, kind, walk) => (walk.options.colors ? `\x1b[${COLOURS[kind]}m${text}\x1b[${kind === 'null' ? 22 : 39}m` : text);

/** @param {string} value @param {Walk} walk */
function showString(value, walk) {
  const text = value.slice(0, walk.options.maxStringLength ?? Infinity);
  const isShort = text.length <= 16 || text.length <= walk.options.breakLength - walk.indent - 4;
  const lines = (isShort ? [text] : text.match(/[^\n]*\n|[^\n]+/g) ?? []).map((line) => paint(quote(line), 'string', walk));
  return lines.join(` +\n${' '.repeat(walk.indent + 2)}`) + (text === value ? '' : `... ${counted(value.length - text.length, 'more character')}`);
}

/** @param {unknown} value @param {Walk} walk */
function showPrimitive(value, walk) {
  if (typeof value === 'string') return showString(value, walk);
  let text = Object.is(value, -0) ? '-0' : String(value);
  if (walk.options.numericSeparator && /^-?[\d.]+$/.test(text)) {
    text = text.replace(/^-?\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, '_')).replace(/\.\d+/, (part) => part.replace(/\d{3}\B/g, '$&_'));
  }
  return paint(typeof value === 'bigint' ? `${text}n` : text, value === null ? 'null' : typeof value, walk);
}

/** @param {unknown} value @param {Walk} walk */
function showInner(value, walk) {
  walk.indent += 2;
  const text = show(value, walk);
  walk.indent -= 2;
  return text;
}

/** @param {any} list @param {Walk} walk */
function showItems(list, walk) {
  const entries = [];
  let index = 0;
  while (index < list.length && entries.length < (walk.options.maxArrayLength ?? Infinity)) {
    const start = index;
    while (index < list.length && !(index in list)) index++;
    entries.push(index > start ? `<${counted(index - start, 'empty item')}>` : showInner(list[index++], walk));
  }
  if (index < list.length) entries.push(`... ${counted(list.length - index, 'more item')}`);
  return entries;
}

/** @param {object} object @param {string | symbol} key @param {Walk} walk */
function showProperty(object, key, walk) {
  const { value, get, set, enumerable } = Object.getOwnPropertyDescriptor(object, key) ?? {};
  const accessors = [get && 'Getter', set && 'Setter'].filter(Boolean).join('/');
  let shown = accessors ? paint(`[${accessors}]`, 'special', walk) : showInner(value, walk);
  if (get && walk.options.getters) {
    const result = get.call(object);
    shown = Object(result) === result ? `${shown} ${showInner(result, walk)}` : `[${accessors}: ${showInner(result, walk)}]`;
  }
  if (typeof key === 'symbol' || !enumerable) return `[${String(key)}]: ${shown}`;
  return `${/^[a-zA-Z_]\w*$/.test(key) ? key : paint(quote(key), 'string', walk)}: ${shown}`;
}

/** @param {Function} callable */
function showFunction(callable) {
  const name = callable.name;
  // The engine keeps no source for a class. Only classes and built-in constructors have a fixed prototype.
  const hasFixedPrototype = Object.getOwnPropertyDescriptor(callable, 'prototype')?.writable === false;
  if (hasFixedPrototype && Reflect.get(globalThis, name) !== callable) {
    const parent = Object.getPrototypeOf(callable).name;
    return `[class ${name || '(anonymous)'}${parent ? ` extends ${parent}` : ''}]`;
  }
  return `[${callable.constructor?.name ?? 'Function'}${name ? `: ${name}` : ' (anonymous)'}]`;
}

/** @param {Error} error @param {string | null} name @param {Walk} walk */
function showError(error, name, walk) {
  let stack = String(error.stack ?? error);
  if (name?.endsWith('Error') && error.name === 'Error') stack = stack.replace(/^Error\b/, name);
  if (!stack.includes('\n    at ')) stack = `[${stack}]`;
  return stack.replaceAll('\n', `\n${' '.repeat(walk.indent)}`);
}

/** @param {any} value @param {string | null} name @param {Walk} walk @returns {Shape} */
function shapeOf(value, name, walk) {
  const tag = value[Symbol.toStringTag];
  const prefix = (size = '') =>
    `${name === null ? '[Object: null prototype]' : name}${size} ${tag && tag !== name ? `[${tag}] ` : ''}`;
  /** @param {string} open @param {() => string[]} [entries] */
  const braced = (open, entries) => ({ open: `${open}{`, close: '}', entries });
  if (Array.isArray(value) || (ArrayBuffer.isView(value) && 'length' in value)) {
    const open = `${name === 'Array' ? '' : prefix(`(${value.length})`)}[`;
    return { open, close: ']', isList: true, entries: () => showItems(value, walk) };
  }
  if (value instanceof Set) return braced(prefix(`(${value.size})`), () => [...value].map((item) => showInner(item, walk)));
  if (value instanceof Map) {
    const entries = () => [...value].map(([key, item]) => `${showInner(key, walk)} => ${showInner(item, walk)}`);
    return braced(prefix(`(${value.size})`), entries);
  }
  if (value instanceof WeakMap || value instanceof WeakSet) return braced(prefix(), () => ['<items unknown>']);
  if (value instanceof Promise) {
    const [status, result] = native.promiseState(value);
    const settled = () => (status === 'rejected' ? '<rejected> ' : '') + showInner(result, walk);
    return braced(prefix(), () => [status === 'pending' ? '<pending>' : settled()]);
  }
  if (value instanceof ArrayBuffer) {
    const contents = native.decode(new Uint8Array(value.slice(0, 50)), 'hex').replace(/..(?!$)/g, '$& ');
    return braced(prefix(), () => [`[Uint8Contents]: <${contents}>`, `byteLength: ${value.byteLength}`]);
  }
  let base;
  if (typeof value === 'function') base = paint(showFunction(value), 'special', walk);
  else if (value instanceof Error) base = showError(value, name, walk);
  else if (value instanceof RegExp) base = paint(String(value), 'regexp', walk);
  else if (value instanceof Date) base = paint(Number.isNaN(value.getTime()) ? 'Invalid Date' : value.toISOString(), 'date', walk);
  else if (value instanceof Number || value instanceof String || value instanceof Boolean) {
    base = `[${name}: ${showPrimitive(value.valueOf(), walk)}]`;
  }
  if (base !== undefined) return { ...braced(`${base} `), base };
  return braced(name === 'Object' && !tag ? '' : prefix());
}

/** @param {any} value @param {Shape} shape */
function keysOf(value, shape) {
  /** @type {(string | symbol)[]} */
  let keys = ArrayBuffer.isView(value) ? [] : Object.keys(value);
  if (shape.isList || value instanceof String) keys = keys.filter((key) => !/^\d+$/.test(String(key)));
  const symbols = Object.getOwnPropertySymbols(value);
  keys.push(...symbols.filter((symbol) => Object.prototype.propertyIsEnumerable.call(value, symbol)));
  if (!(value instanceof Error)) return keys;
  const hidden = ['cause', 'errors'].filter((key) => Object.hasOwn(value, key) && !keys.includes(key));
  return [...keys.filter((key) => key !== 'name' && key !== 'message' && key !== 'stack'), ...hidden];
}

/** @param {any} value @param {Shape} shape @param {string[]} entries @param {Walk} walk */
function layOut(value, shape, entries, walk) {
  const { compact, breakLength } = walk.options;
  let lines = entries;
  if (compact && shape.isList && entries.length > 6) {
    const isNumeric = entries.every((_, index) => ['number', 'bigint'].includes(typeof value[index]));
    lines = require('./layout.js').inColumns(entries, walk.indent, breakLength, isNumeric);
  }
  const isShallow = compact === true || walk.deepest - walk.ancestors.length < compact;
  if (isShallow && lines === entries) {
    const joined = `${shape.open} ${entries.join(', ')} ${shape.close}`;
    const length = (walk.options.colors ? require('./layout.js').widthOf(joined) : joined.length) + walk.indent + (shape.base ? 8 : 9);
    if (length <= breakLength && !joined.includes('\n')) return joined;
  }
  const margin = `\n${' '.repeat(walk.indent)}`;
  return `${shape.open}${margin}  ${lines.join(`,${margin}  `)}${margin}${shape.close}`;
}

/** @param {any} value @param {Walk} walk @returns {string} */
function show(value, walk) {
  if (Object(value) !== value) return showPrimitive(value, walk);
  const depthLeft = (walk.options.depth ?? Infinity) - walk.ancestors.length;
  if (walk.options.customInspect !== false && typeof value[CUSTOM] === 'function' && value.constructor?.prototype !== value) {
    const custom = value[CUSTOM](depthLeft, { ...walk.options, depth: depthLeft, stylize: String }, inspect);
    if (typeof custom === 'string') return custom.replaceAll('\n', `\n${' '.repeat(walk.indent)}`);
    if (custom !== value) return show(custom, walk);
  }
  if (walk.ancestors.includes(value)) {
    if (!walk.circular.includes(value)) walk.circular.push(value);
    return paint(`[Circular *${walk.circular.indexOf(value) + 1}]`, 'special', walk);
  }
  const prototype = Object.getPrototypeOf(value);
  const name = prototype === null ? null : prototype.constructor?.name || 'Object';
  const shape = shapeOf(value, name, walk);
  const keys = keysOf(value, shape);
  if (keys.length === 0 && (!shape.entries || (value.length ?? value.size) === 0)) {
    return shape.base ?? shape.open + shape.close;
  }
  if (depthLeft < 0) return paint(`[${name ?? 'Object: null prototype'}]`, 'special', walk);

  walk.deepest = walk.ancestors.length;
  walk.ancestors.push(value);
  const items = shape.entries?.() ?? [];
  const properties = keys.map((key) => showProperty(value, key, walk));
  walk.ancestors.pop();
  const { sorted } = walk.options;
  const reference = walk.circular.indexOf(value) + 1;
  if (reference > 0) shape.open = `<ref *${reference}> ${shape.open}`;
  return layOut(value, shape, [...items, ...(sorted ? properties.sort(sorted === true ? undefined : sorted) : properties)], walk);
}

/** @param {unknown} value @param {Options | boolean} [options] @param {number | null} [depth] @param {boolean} [colors] */
function inspect(value, options, depth, colors) {
  /** @type {Options} */
  const chosen = { ...DEFAULTS, colors, ...(depth !== undefined && { depth }), ...(typeof options === 'object' && options) };
  const refused = options === true ? 'showHidden' : ['showHidden', 'showProxy'].find((name) => chosen[name]);
  if (refused) throw require('./errors.js').unavailable(`The option ${refused} of util.inspect`);
  return show(value, { options: chosen, ancestors: [], circular: [], indent: 0, deepest: 0 });
}
inspect.custom = CUSTOM;
inspect.defaultOptions = DEFAULTS;

/** @type {Record<string, (value: any) => string>} */
const PLACEHOLDERS = {
  s(value) {
    if (typeof value === 'string' || typeof value === 'function') return String(value);
    const hasOwnText = Object(value) === value && value.toString && !/\[native code\]/.test(`${value.toString}`);
    return hasOwnText ? String(value) : inspect(value, { depth: 0 });
  },
  d: (value) => inspect(typeof value === 'bigint' ? value : Number(value)),
  i: (value) => inspect(typeof value === 'bigint' ? value : parseInt(value)),
  f: (value) => inspect(parseFloat(value)),
  j: (value) => String(JSON.stringify(value)),
  o: (value) => inspect(value, { depth: 4 }),
  O: (value) => inspect(value),
  c: () => '',
};

/** @param {unknown[]} values */
function format(...values) {
  const [template] = values;
  if (typeof template === 'string' && values.length > 1) {
    values[0] = template.replace(/%([sdifjoOc%])/g, (whole, letter) => {
      if (letter === '%') return '%';
      return values.length > 1 ? PLACEHOLDERS[letter](values.splice(1, 1)[0]) : whole;
    });
  }
  return values.map((value) => (typeof value === 'string' ? value : inspect(value))).join(' ');
}

module.exports = { inspect, format };
