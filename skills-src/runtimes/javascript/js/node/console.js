// `console`.

const state = require('../internal/state.js');

const inspection = () => require('../internal/inspect.js');

/** Most calls print strings, and those need not load the inspector. @param {unknown[]} values */
function format(values) {
  const isPlain = values.every((value) => typeof value === 'string');
  if (isPlain && (values.length < 2 || !`${values[0]}`.includes('%'))) return values.join(' ');
  return inspection().format(...values);
}

/** @param {object} data @param {string[]} [wanted] */
function tabulate(data, wanted) {
  /** @param {unknown} value */
  const cell = (value) => inspection().inspect(value, { depth: 0, breakLength: Infinity, maxArrayLength: 3 });
  const rows = Object.entries(data);
  const columns = wanted ?? [...new Set(rows.flatMap(([, row]) => (Object(row) === row ? Object.keys(row) : [])))];
  const hasValues = rows.some(([, row]) => Object(row) !== row);
  const cells = rows.map(([index, row]) => {
    const isObject = Object(row) === row;
    const own = columns.map((column) => (isObject && column in row ? cell(row[column]) : ''));
    return hasValues ? [index, ...own, isObject ? '' : cell(row)] : [index, ...own];
  });
  return require('../internal/layout.js').table(['(index)', ...columns, ...(hasValues ? ['Values'] : [])], cells);
}

/** @typedef {{write(text: string): unknown}} Output */

/** @param {Output} output @param {Output} errors */
function createConsole(output, errors) {
  let margin = '';
  const [counts, times] = [new Map(), new Map()];
  /** @param {Output} stream @returns {Callback} */
  const printer = (stream) => (...values) => {
    const text = format(values);
    stream.write(`${margin ? margin + text.replaceAll('\n', `\n${margin}`) : text}\n`);
  };
  const [log, error] = [printer(output), printer(errors)];
  /** @type {Callback} */
  const group = (...values) => {
    if (values.length > 0) log(...values);
    margin += '  ';
  };
  /** @type {Callback} */
  const timeLog = (label = 'default', ...values) => {
    if (times.has(label)) log(`${label}: ${(native.now() - times.get(label)).toFixed(3)}ms`, ...values);
  };
  /** @type {Record<string, Callback>} */
  const methods = {
    log, info: log, debug: log, error, warn: error, group, groupCollapsed: group, timeLog,
    groupEnd: () => void (margin = margin.slice(2)),
    dir: (value, options) => log(inspection().inspect(value, options)),
    table: (data, columns) => log(Object(data) === data ? tabulate(data, columns) : data),
    trace: (...values) => error(Object.assign(new Error(format(values)), { name: 'Trace' }).stack),
    assert: (holds, ...values) => void (holds || error(`Assertion failed${values.length ? `: ${format(values)}` : ''}`)),
    count: (label = 'default') => log(`${label}: ${counts.set(label, (counts.get(label) ?? 0) + 1).get(label)}`),
    countReset: (label = 'default') => void counts.delete(label),
    time: (label = 'default') => void times.set(label, native.now()),
    timeEnd(label = 'default') {
      timeLog(label);
      times.delete(label);
    },
    // Node clears only a terminal.
    clear() {},
  };
  return methods;
}

/** @param {any} output A stream, or options that name the streams. @param {Output} [errors] */
function Console(output, errors) {
  return createConsole(output.stdout ?? output, errors ?? output.stderr ?? output.stdout ?? output);
}

/** @param {number} descriptor @returns {Output} */
const standard = (descriptor) => ({
  write(text) {
    // Scripts and test tools capture the console by replacing this method.
    const stream = state.streams[descriptor];
    if (stream && Object.hasOwn(stream, 'write')) return void stream.write(text);
    try {
      native.write(descriptor, text);
    } catch {
      // As in Node, a closed pipe is no reason for the console to throw.
    }
  },
});

module.exports = Object.assign(createConsole(standard(1), standard(2)), { Console });
