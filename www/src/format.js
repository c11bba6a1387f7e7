// Numbers and names as people read them.

/** @typedef {{ size: number, suffix: string }} Unit */

/** Each unit serves from the first number up. @type {[number, number, string][]} */
const TIME_UNITS = [
  [2 * 365 * 86400, 365 * 86400, " y"],
  [10 * 86400, 86400, " d"],
  [10_000, 3600, " h"],
  [0.1, 1, " s"],
  [1e-4, 1e-3, " ms"],
  [Number.MIN_VALUE, 1e-6, " µs"],
  [0, 1, " s"],
];
const BYTE_PREFIXES = ["", "k", "M", "G", "T", "P", "E"];
const FRACTIONS =
  /(^|_)(utilization|on_time|miss_rate|probability|share|fraction)$|^(part|chance)_of_/;

/**
 * @param {number} value
 * @param {number} digits Significant ones; the whole part is never rounded.
 */
export function number(value, digits = 4) {
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e12)) {
    return value.toExponential(digits - 2).replace(/\.?0*e/, "e");
  }
  const whole = size >= 10 ** digits;
  const options = whole ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: digits };
  return (value + 0).toLocaleString("en", options);
}

/**
 * @param {number} seconds
 * @returns {Unit}
 */
export function timeUnit(seconds) {
  const [, size, suffix] = TIME_UNITS.find(([from]) => Math.abs(seconds) >= from) ?? TIME_UNITS[3];
  return { size, suffix };
}

/**
 * The unit that suits values near `typical` of the metric or fact called `name`.
 * @param {string} name
 * @param {number} typical
 * @returns {Unit}
 */
export function unitOf(name, typical) {
  if (/(?<!_per)_s$/.test(name)) return timeUnit(typical);
  if (FRACTIONS.test(name)) return { size: 0.01, suffix: "%" };
  if (!/(^|_)bytes(_per_s)?$/.test(name)) return { size: 1, suffix: "" };
  const power = Math.min(Math.floor(Math.log10(Math.max(typical, 1)) / 3), 6);
  const rate = name.endsWith("_per_s") ? "/s" : "";
  return { size: 1000 ** power, suffix: ` ${BYTE_PREFIXES[power]}B${rate}` };
}

/**
 * A share just short of all gets the digits that tell it from 100%.
 * @param {number} value
 * @param {Unit} unit
 * @param {number} digits
 */
export function inUnit(value, { size, suffix }, digits = 4) {
  const isNearlyAll = suffix === "%" && value > 0.99 && value < 1 - 1e-9;
  const needed = isNearlyAll ? 1 - Math.floor(Math.log10(1 - value)) : 0;
  return number(value / size, Math.max(digits, needed)) + suffix;
}

/**
 * How a metric is shown, in the table and in a sweep: its heading, the key that gives its unit, and
 * what is taken off its values. A ratio to the bound reads better as the distance from it.
 * @param {string} name
 * @param {string} heading The report's.
 */
export function presentation(name, heading) {
  if (name === "ratio") return { heading: "above the bound", key: "fraction", offset: 1 };
  return { heading: heading.replace(/ \([sB]\)$/, ""), key: name, offset: 0 };
}

/** A value less its offset, without the noise of rounding. @param {number} value @param {number} offset */
export function above(value, offset) {
  return Math.abs(value - offset) < 1e-9 * offset ? 0 : value - offset;
}

/**
 * @param {string} name
 * @param {number} value
 */
export function quantity(name, value) {
  return inUnit(value, unitOf(name, value));
}

/** No share is above 1, so a confidence typed as 95 is a percentage. @param {unknown} typed */
export function asShare(typed) {
  return Number(typed) > 1 ? `${Number(typed)}%` : typed;
}

/** @param {number} seconds */
export function duration(seconds) {
  return quantity("time_s", seconds);
}

/**
 * A key as a heading: `wasted_work` becomes "Wasted work".
 * @param {string} key
 */
export function title(key) {
  const words = key
    .replace(/(?<!_per)_s$/, "")
    .replaceAll("_", " ")
    .replace(/\b(lan|wan|mtbf|mttr|ccr|cpu)\b/g, (word) => word.toUpperCase());
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/**
 * Round times from `from` to `to`, about `count` of them, with their labels.
 * @param {number} from
 * @param {number} to
 * @param {number} count
 */
export function timeTicks(from, to, count) {
  const { size, suffix } = timeUnit(to);
  const rough = (to - from) / size / Math.max(count, 1);
  const power = Math.floor(Math.log10(rough));
  const step = 10 ** power * ([1, 2, 5].find((times) => times * 10 ** power >= rough) ?? 10);
  const maximumFractionDigits = Math.min(Math.max(-power, 0), 20);
  const first = Math.ceil(from / size / step);
  return Array.from({ length: Math.floor(to / size / step) - first + 1 }, (_, tick) => {
    const value = (first + tick) * step;
    const label = value.toLocaleString("en", { maximumFractionDigits }) + suffix;
    return { seconds: value * size, label };
  });
}

/**
 * @param {import("../pkg/gridsched.js").Fact} fact
 * @returns {[string, string]}
 */
export function describeFact([name, value]) {
  return [title(name), value === null ? "unknown" : quantity(name, value)];
}
