// What an action in the form asks for, as overrides of the form `dotted.key=value`.

import { editScenario } from "../../pkg/gridsched.js";
import { isOptional } from "./schema.js";
import { read, valueAt } from "./values.js";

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
  return editScenario(text, set);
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
