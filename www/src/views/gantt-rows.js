// Shares a Gantt chart's height among its lanes. Every lane is in some row, however many they are.

/** @import { Lanes } from "../sim/trace-calls.js" */
/** @typedef {Lanes & { top: number, height: number }} Row */

export const LABEL_HEIGHT = 12;
const LANE_HEIGHT = 20;
const USUAL_HEIGHT = 256;
/** A chart grows up to this, if that lets it name every lane. */
const TALLEST = 400;
/** A lane that is thinner is easily missed. */
const THIN = 4;

/** @param {number} lanes */
export function heightFor(lanes) {
  const named = lanes * LABEL_HEIGHT;
  return Math.max(Math.min(USUAL_HEIGHT, lanes * LANE_HEIGHT), named <= TALLEST ? named : 0);
}

/** @param {Lanes} lanes @param {number} top @param {number} height @returns {Row[]} */
function evenRows({ first, count }, top, height) {
  const length = Math.min(count, height);
  const edge = (/** @type {number} */ row) => first + Math.floor((row * count) / length);
  return Array.from({ length }, (_, row) => ({
    first: edge(row),
    count: edge(row + 1) - edge(row),
    top: top + (row * height) / length,
    height: height / length,
  }));
}

/**
 * @param {Lanes} lanes Those in view.
 * @param {number} height In whole pixels.
 * @param {number} last The lane that finishes last. Among thin ones, it gets room for its name.
 */
export function layOutRows({ first, count }, height, last) {
  const [before, after] = [last - first, first + count - last - 1];
  if (height / count >= THIN || before < 0 || after < 0) {
    return evenRows({ first, count }, 0, height);
  }
  const rest = height - LABEL_HEIGHT;
  const top = Math.min(Math.ceil((rest * before) / (count - 1)), rest - Math.sign(after));
  return [
    ...evenRows({ first, count: before }, 0, top),
    ...evenRows({ first: last, count: 1 }, top, LABEL_HEIGHT),
    ...evenRows({ first: last + 1, count: after }, top + LABEL_HEIGHT, rest - top),
  ];
}
