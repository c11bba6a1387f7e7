// What an action in the form asks for, as overrides of the form `dotted.key=value`.

import { editScenario } from "../../pkg/gridsched.js";
import { isOptional } from "./schema.js";
import { isTable, literal, read, valueAt } from "./values.js";

/** @import { Schema } from "./schema.js" */
/** @import { Path } from "./values.js" */

/**
 * The text with one value set or removed. Throws a `Refusal` if that cannot be written.
 * @param {string} text
 * @param {Schema} root
 * @param {Path} path
 * @param {string} value As for `--set`, so an empty one removes.
 */
export function change(text, root, path, value) {
  const values = read(text);
  if (!value && valueAt(values, path) === undefined) return text;
  const set = [`${(value ? path : emptied(values, root, path)).join(".")}=${value}`];
  return editScenario(text, [...set, ...relabel(values, path, value)]);
}

/**
 * What to remove in place of `path`, so that no empty list or optional table is left. To a
 * scenario, an empty `[platform]` is not the same as none.
 * @param {unknown} values
 * @param {Schema} root
 * @param {Path} path
 * @returns {Path}
 */
function emptied(values, root, path) {
  const above = path.slice(0, -1);
  const parent = valueAt(values, above);
  const isLast = above.length > 0 && Object.keys(parent).length === 1;
  const goes = isLast && (Array.isArray(parent) || isOptional(root, above));
  return goes ? emptied(values, root, above) : path;
}

/**
 * Keeps a label such as "4 copies" true when the number that it quotes changes. Where that cannot
 * be done the label goes, and the policy is named by its parameters.
 * @param {any} values
 * @param {Path} path
 * @param {string} value
 */
function relabel(values, path, value) {
  const [list, position, key] = path;
  const policy = list === "policies" && path.length === 3 && values.policies[position];
  if (!isTable(policy) || typeof policy.label !== "string" || key === "label") return [];
  const old = policy[key];
  const parts = policy.label.split(/([\p{L}\d]+(?:[.-][\p{L}\d]+)*)/u);
  const quotes = (/** @type {string} */ part, /** @type {number} */ at) =>
    at % 2 === 1 && (typeof old === "number" ? Number(part) : part) === old;
  const count = parts.filter(quotes).length;
  if (count === 0) return [];
  const label = parts.map((part, at) => (quotes(part, at) ? value : part)).join("");
  const isTaken = values.policies.some(
    (/** @type {any} */ other) => other !== policy && other.label === label,
  );
  return [`policies.${position}.label=${value && count === 1 && !isTaken ? literal(label) : ""}`];
}
