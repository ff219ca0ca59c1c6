// console.table.
const { getStringWidth, inspect } = /** @type {any} */ (require("./inspect"));

/** @param {unknown} value */
function cellOf(value) {
  const crowded = Object(value) === value && !Array.isArray(value) && Object.keys(Object(value)).length > 2;
  return inspect(value, { depth: crowded ? -1 : 0, maxArrayLength: 3, breakLength: Infinity });
}

/**
 * @param {any} data
 * @param {string[]} [only]
 * @returns {string[][]} the first is the heading
 */
function rowsOf(data, only) {
  const index = "(iteration index)";
  if (data instanceof Map)
    return [[index, "Key", "Values"], ...[...data].map((pair, i) => [`${i}`, ...pair.map(cellOf)])];
  if (data instanceof Set) return [[index, "Values"], ...[...data].map((value, i) => [`${i}`, cellOf(value)])];
  const entries = Object.entries(data).map(([key, row]) => [key, Object(row) === row ? row : { Values: row }]);
  const columns = only ?? [...new Set(entries.flatMap(([, row]) => Object.keys(row)))];
  const rows = entries.map(([key, row]) => [key, ...columns.map((name) => (name in row ? cellOf(row[name]) : ""))]);
  return [["(index)", ...columns], ...rows];
}

/** @type {(data: unknown, only?: string[]) => string} */
exports.drawTable = function drawTable(data, only) {
  const rows = rowsOf(data, only);
  const widths = rows[0].map((_, i) => rows.reduce((widest, row) => Math.max(widest, getStringWidth(row[i])), 0));
  const rule = (/** @type {string} */ [left, middle, right]) =>
    left + widths.map((width) => "─".repeat(width + 2)).join(middle) + right;
  const [heading, ...body] = rows.map(
    (row) => `│ ${row.map((cell, i) => cell + " ".repeat(widths[i] - getStringWidth(cell))).join(" │ ")} │`,
  );
  return [rule("┌┬┐"), heading, rule("├┼┤"), ...body, rule("└┴┘")].join("\n");
};
