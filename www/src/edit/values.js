// A scenario's values, as the form shows them. Only the simulator changes the text.

import { parse } from "smol-toml";

/** @typedef {(string | number)[]} Path */

/**
 * The text's values, or nothing if it is not TOML.
 * @param {string} text
 * @returns {Record<string, any> | undefined}
 */
export function read(text) {
  try {
    return parse(text.replace(/^\uFEFF/, ""), { integersAsBigInt: "asNeeded" });
  } catch {
    return undefined;
  }
}

/**
 * @param {unknown} values
 * @param {Path} path
 * @returns {any}
 */
export function valueAt(values, path) {
  return path.reduce((/** @type {any} */ value, key) => Object(value)[key], values);
}

/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
export function isTable(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/**
 * A value as it is written after `key=`.
 * @param {unknown} value
 * @returns {string}
 */
export function literal(value) {
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "number" && !(Math.abs(value) <= Number.MAX_SAFE_INTEGER)) {
    return value.toExponential().replace("Infinity", "inf").toLowerCase();
  }
  if (!isTable(value)) return String(value);
  const pairs = Object.entries(value).map(
    ([key, inner]) => `${/^[\w-]+$/.test(key) ? key : literal(key)} = ${literal(inner)}`,
  );
  return pairs.length ? `{ ${pairs.join(", ")} }` : "{}";
}
