// The units, ranges and ticks of a chart's axes. The units are those of the table.

import { inUnit, timeTicks, unitOf } from "../format.js";
import { extent } from "../sim/thin.js";

/** @import { Unit } from "../format.js" */
/** @import { Plotted } from "./chart.js" */
/**
 * @typedef {object} Scale
 * @property {string} label Without its unit, which the ticks have.
 * @property {Unit} unit
 * @property {boolean} logarithmic
 * @property {(low: number, high: number) => [number, number]} pad The range for such values.
 * @property {(low: number, high: number, most: number) => [number, string][]} ticks
 */

/** The units that labels end in: the key of such a quantity, and their size in its base unit. */
const UNITS = new Map([
  ["s", { key: "time_s", size: 1 }],
  ["days", { key: "time_s", size: 86_400 }],
  ["B", { key: "bytes", size: 1 }],
  ["TB", { key: "bytes", size: 1e12 }],
  ["B/s", { key: "bytes_per_s", size: 1 }],
]);
/** A chart of means is logarithmic if they differ by this factor. */
const WIDE_SPREAD = 30;

/** Takes a label such as "time (days)" apart. @param {string} label */
function quantityOf(label) {
  const [, name, symbol] = /^(.*) \((.*)\)$/.exec(label) ?? [];
  const unit = UNITS.get(symbol);
  return unit ? { name, ...unit } : { name: label, key: label.replaceAll(" ", "_"), size: 1 };
}

/** @param {Plotted} chart */
export function isOverTime({ x_label }) {
  return /^time \((s|days)\)$/i.test(x_label);
}

/** With times in seconds and sizes in bytes. @param {Plotted} chart @returns {Plotted} */
export function inBaseUnits(chart) {
  const across = chart.swept ? 1 : quantityOf(chart.x_label).size;
  const up = quantityOf(chart.y_label).size;
  const series = chart.series.map((one) => ({
    ...one,
    x: one.x.map((x) => x * across),
    y: one.y.map((y) => y * up),
    ci95: one.ci95?.map((half) => half * up),
  }));
  return { ...chart, series };
}

/** @param {Unit} unit @param {boolean} whole Whether only whole numbers occur. @returns {Scale["ticks"]} */
const evenTicks = (unit, whole) => (low, high, most) => {
  const rough = Math.max((high - low) / unit.size / most, whole && unit.size === 1 ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = unit.size * power * ([1, 2, 5].find((times) => times * power >= rough) ?? 10);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, tick) => {
    const value = (first + tick) * step;
    return [value, inUnit(value, unit, 8)];
  });
};

/** @param {Unit} unit @param {number[]} [places] By default, round ones. @returns {Scale["ticks"]} */
const logTicks = (unit, places) => (low, high, most) => {
  const [first, last] = [low, high].map((end) => Math.floor(Math.log10(end / unit.size)));
  const decades = Array.from({ length: last - first + 1 }, (_, n) => unit.size * 10 ** (first + n));
  const multiples = 3 * Math.log10(high / low) <= most + 2 ? [1, 2, 5] : [1];
  const all = places ?? decades.flatMap((decade) => multiples.map((times) => times * decade));
  const within = all.filter((value) => value >= low && value <= high);
  const every = Math.ceil(within.length / (most + 3));
  return within.filter((_, n) => n % every === 0).map((at) => [at, inUnit(at, unit, 8)]);
};

/** Leaves a margin, but none below a range that starts at 0. @type {Scale["pad"]} */
function padEvenly(low, high) {
  const margin = 0.05 * (high - low > 1e-6 * Math.abs(high) ? high - low : Math.abs(high) || 20);
  return [low === 0 ? 0 : low - margin, high + margin];
}

/** @type {Scale["pad"]} */
function padByFactor(low, high) {
  const factor = Math.max((high / low) ** 0.05, 1.01);
  return [low / factor, high * factor];
}

/** Whether they are more evenly spaced by their ratios than by their differences. @param {number[]} sorted */
function growByFactors(sorted) {
  /** @param {number[]} values */
  const widestGap = (values) =>
    extent(values.slice(1).map((value, n) => value - values[n]))[1] /
    (values[values.length - 1] - values[0]);
  const isWide = sorted[0] > 0 && sorted[sorted.length - 1] >= 4 * sorted[0];
  return isWide && widestGap(sorted.map(Math.log)) < widestGap(sorted);
}

/** @param {Plotted} chart In base units. @returns {Scale} */
export function horizontal(chart) {
  const { x_label, categories = [], swept } = chart;
  const values = [...new Set(chart.series.flatMap(({ x }) => x))].sort((a, b) => a - b);
  // A swept key keeps the unit that its values were given in.
  const { name: label, key } = swept ? { name: x_label, key: "" } : quantityOf(x_label);
  const unit = unitOf(key, values.at(-1) ?? 0);
  const plain = { label, unit, logarithmic: false };
  if (categories.length) {
    const pad = () => /** @type {[number, number]} */ ([-0.5, categories.length - 0.5]);
    return { ...plain, pad, ticks: () => [...categories.entries()] };
  }
  if (isOverTime(chart)) {
    /** @type {Scale["ticks"]} */
    const ticks = (from, to, most) => timeTicks(from, to, most).map((it) => [it.seconds, it.label]);
    return { ...plain, pad: (from, to) => [from, to > from ? to : from + 1], ticks };
  }
  if (swept && growByFactors(values)) {
    return { label, unit, logarithmic: true, pad: padByFactor, ticks: logTicks(unit, values) };
  }
  return { ...plain, pad: padEvenly, ticks: evenTicks(unit, values.every(Number.isInteger)) };
}

/**
 * @param {Plotted} chart In base units.
 * @param {Plotted["series"]} series All that the scale must hold.
 * @returns {Scale & { range: [number, number] }}
 */
export function vertical({ y_label, metric }, series) {
  const { name: label, key } = quantityOf(y_label);
  const values = series.flatMap(({ y }) => y);
  const areMeans = series.some(({ ci95 }) => ci95?.length);
  const [least, most] = extent(values.length ? values : [0]);
  // As in the table, the least mean sets the unit.
  const unit = unitOf(metric ?? key, areMeans ? extent(values.map((y) => y || most))[0] : most);
  const logarithmic = areMeans && least > 0 && most >= WIDE_SPREAD * least;
  const floor = logarithmic ? least / 2 : Math.min(least, 0);
  const ends = series.flatMap(({ y, ci95 = [] }) =>
    y.flatMap((mean, n) => [Math.max(mean - (ci95[n] ?? 0), floor), mean + (ci95[n] ?? 0)]),
  );
  const [low, high] = extent(areMeans ? ends : [floor, most]);
  const [pad, ticks] = logarithmic
    ? [padByFactor, logTicks(unit)]
    : [padEvenly, evenTicks(unit, values.every(Number.isInteger))];
  return { label, unit, logarithmic, pad, ticks, range: pad(low, high) };
}
