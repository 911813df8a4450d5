// Lays the entries of an inspected object out in lines, as Node does.

/** Terminal columns: two for a wide character, and none for a colour. @param {string} given */
function widthOf(given) {
  if (!/[^ -~]/.test(given)) return given.length;
  const text = given.replace(/\p{Cc}\[\d+m/gu, '');
  const wide = text.match(/[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff01-\uff60\u{1f300}-\u{1faff}]/gu);
  return [...text].length + (wide?.length ?? 0);
}

/**
 * Puts the many short entries of an array in columns that make it about square.
 * @param {string[]} entries @param {number} indent @param {number} breakLength @param {boolean} alignsRight
 */
function inColumns(entries, indent, breakLength, alignsRight) {
  const hasRemainder = entries[entries.length - 1].startsWith('... ');
  const items = hasRemainder ? entries.slice(0, -1) : entries;
  const widths = items.map(widthOf);
  const total = widths.reduce((sum, width) => sum + width + 2, 0);
  const widest = widths.reduce((most, width) => Math.max(most, width), 0) + 2;
  if (widest * 3 + indent >= breakLength || (total / widest <= 5 && widest > 8)) return entries;
  const biased = Math.max(widest - 3 - Math.sqrt(widest - total / entries.length), 1);
  const square = Math.round(Math.sqrt(2.5 * biased * items.length) / biased);
  const count = Math.min(square, Math.floor((breakLength - indent) / widest), 12);
  if (count <= 1) return entries;

  const columns = Array(count).fill(0);
  widths.forEach((width, index) => (columns[index % count] = Math.max(columns[index % count], width)));
  const rows = [];
  for (let start = 0; start < items.length; start += count) {
    const cells = items.slice(start, start + count).map((item, column, row) => {
      const padding = ' '.repeat(columns[column] - widths[start + column]);
      if (column === row.length - 1) return alignsRight ? padding + item : item;
      return alignsRight ? `${padding}${item}, ` : `${item}, ${padding}`;
    });
    rows.push(cells.join(''));
  }
  return hasRemainder ? [...rows, entries[entries.length - 1]] : rows;
}

/** The box that `console.table` draws. @param {string[]} head @param {string[][]} rows */
function table(head, rows) {
  const widths = head.map((title, column) => Math.max(widthOf(title), ...rows.map((row) => widthOf(row[column]))));
  /** @param {string} corners */
  const rule = (corners) => corners[0] + widths.map((width) => '─'.repeat(width + 2)).join(corners[1]) + corners[2];
  /** @param {string[]} row */
  const line = (row) => `│ ${row.map((cell, column) => cell + ' '.repeat(widths[column] - widthOf(cell))).join(' │ ')} │`;
  return [rule('┌┬┐'), line(head), rule('├┼┤'), ...rows.map(line), rule('└┴┘')].join('\n');
}

module.exports = { inColumns, table, widthOf };
