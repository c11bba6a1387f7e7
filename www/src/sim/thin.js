// Cuts a chart down to what a screen can show, before it leaves the worker.

/** @import { Chart } from "../../pkg/gridsched.js" */
/** @typedef {Chart["series"][number]} Series */

const MOST_SERIES = 48;
/** For all series together. */
const MOST_POINTS = 48_000;

/** The lowest and the highest. @param {number[]} values */
export function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) [low, high] = [Math.min(low, value), Math.max(high, value)];
  return [low, high];
}

/** Which of `cells` equal parts of their range each value is in. @param {number[]} values @param {number} cells */
function cellsOf(values, cells) {
  const [low, high] = extent(values);
  return values.map((value) => Math.floor(((value - low) / (high - low || 1)) * (cells - 1)));
}

/**
 * The first, lowest, highest and last point of each column, which draw the same line as all do
 * (Jugel and others, "M4", 2014).
 * @param {Series} series
 * @param {number} most
 */
function outline({ x, y }, most) {
  const [columns, kept] = [cellsOf(x, Math.floor(most / 4)), /** @type {number[]} */ ([])];
  for (let first = 0, at = 0; first < x.length; first = at) {
    let [low, high] = [first, first];
    for (; at < x.length && columns[at] === columns[first]; at++) {
      if (y[at] < y[low]) low = at;
      if (y[at] > y[high]) high = at;
    }
    kept.push(first, low, high, at - 1);
  }
  return kept;
}

/** One point of each cell of a grid, so that a cloud keeps its inside. @param {Series} series @param {number} most */
function scatter({ x, y }, most) {
  const side = Math.floor(Math.sqrt(most / 2));
  const [columns, rows] = [cellsOf(x, 2 * side), cellsOf(y, side)];
  const cells = new Map(columns.map((column, at) => [column * side + rows[at], at]));
  return [...cells.values(), ...extent(y).map((extreme) => y.indexOf(extreme))];
}

/**
 * Leaves out empty series. Of very many it keeps an even sample by their peaks, with the lowest and
 * the highest, which the note then states.
 * @param {Chart} chart
 * @returns {Chart & { note: string }}
 */
export function thin(chart) {
  const all = chart.series.filter(({ x }) => x.length);
  const peaks = all.map(({ y }) => extent(y)[1]);
  const ranked = [...all.keys()].sort((a, b) => peaks[a] - peaks[b]);
  const step = (all.length - 1) / (MOST_SERIES - 1);
  const sample = Array.from({ length: MOST_SERIES }, (_, at) => ranked[Math.round(at * step)]);
  const some = all.filter((_, position) => sample.includes(position));
  const most = MOST_POINTS / Math.max(some.length, 4);
  const series = some.map((one) => {
    if (one.x.length <= most) return one;
    const kept = new Set((chart.style === "points" ? scatter : outline)(one, most));
    const isKept = (/** @type {number} */ _, /** @type {number} */ at) => kept.has(at);
    return { name: one.name, x: one.x.filter(isKept), y: one.y.filter(isKept) };
  });
  const note = some.length < all.length ? `${some.length} of ${all.length} series` : "";
  return { ...chart, series, note };
}
