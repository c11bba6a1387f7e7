// Reads the parts of a JSON Schema that the form needs.

import { isTable } from "./values.js";

/**
 * @typedef {object} Keywords
 * @property {string} [$ref]
 * @property {Record<string, Schema>} [$defs]
 * @property {string | string[]} [type]
 * @property {string} [description]
 * @property {unknown} [default]
 * @property {unknown} [const]
 * @property {unknown[]} [enum]
 * @property {unknown[]} [examples]
 * @property {Schema[]} [oneOf]
 * @property {Schema[]} [anyOf]
 * @property {Record<string, Schema>} [properties]
 * @property {string[]} [required]
 * @property {Schema} [items]
 * @property {number} [minimum]
 * @property {number} [maximum]
 * @typedef {Keywords & { "x-unit"?: string }} Schema
 */

/**
 * @param {Schema} schema
 * @param {string} type
 */
export function allows(schema, type) {
  return [schema.type].flat().includes(type);
}

/**
 * The names to choose from, if that is all that the schema allows.
 * @param {Schema} schema
 * @returns {{ value: unknown, help?: string }[] | undefined}
 */
export function choices(schema) {
  if (allows(schema, "boolean")) return [{ value: true }, { value: false }];
  if (schema.const !== undefined) return [{ value: schema.const, help: schema.description }];
  if (schema.enum) return schema.enum.filter((value) => value !== null).map((value) => ({ value }));
  const variants = schema.oneOf?.map(choices);
  return variants?.every((some) => some !== undefined) ? variants.flat() : undefined;
}

/**
 * Follows references, and of several forms picks the one that `value` is written in.
 * @param {Schema} schema
 * @param {Schema} root
 * @param {unknown} value
 * @returns {Schema}
 */
export function resolve(schema, root, value) {
  const { $ref, anyOf, oneOf, ...own } = schema;
  const target = root.$defs?.[$ref?.split("/").at(-1) ?? ""];
  if (target) return { ...resolve(target, root, value), ...own };
  const forms = (anyOf ?? oneOf)?.filter((form) => form.type !== "null");
  if (!forms || choices(schema)) return schema;
  const resolved = forms.map((form) => resolve(form, root, value));
  /** @param {Schema} form */
  const fits = ({ properties, items }) =>
    isTable(value)
      ? properties && Object.keys(value).every((key) => key in properties)
      : !properties && !items;
  const form = resolved.length === 1 ? resolved[0] : resolved.find(fits);
  // With other forms allowed, a list of names would keep the user from typing them.
  return { ...(resolved.length > 1 && form && choices(form) ? {} : form), ...own };
}

/**
 * Whether the table at `path` is one whose absence means something, as that of `wan` does.
 * @param {Schema} root
 * @param {import("./values.js").Path} path
 */
export function isOptional(root, path) {
  /** @param {Schema | undefined} schema @param {string | number} key */
  const below = (schema, key) => {
    const { items, properties } = resolve(schema ?? {}, root, {});
    return typeof key === "number" ? items : properties?.[key];
  };
  return path.reduce(below, root)?.anyOf?.some(({ type }) => type === "null") ?? false;
}

/**
 * @param {Omit<import("../../pkg/gridsched.js").Param, "name">} param
 * @returns {Schema}
 */
export function paramSchema({ summary, min, max, whole, default: initial }) {
  return {
    type: whole ? "integer" : "number",
    description: `${summary.charAt(0).toUpperCase()}${summary.slice(1)}.`,
    minimum: min ?? undefined,
    maximum: max ?? undefined,
    default: initial,
  };
}
