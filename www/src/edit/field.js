// One labelled value: a list to choose from, or a text box with its unit and a slider.

import { html, withCode } from "../dom.js";
import { title } from "../format.js";
import { allows, choices } from "./schema.js";
import { literal, read } from "./values.js";

/** @import { Schema } from "./schema.js" */
/** @import { Path } from "./values.js" */
/** @typedef {(value: unknown) => void} OnChange */

const SLIDER_STEPS = 100;
/** A slider reaches this factor below and above the value that it was made for. */
const SLIDER_REACH = 10;

/** @param {Path} path */
export function fieldId(path) {
  return `field-${path.join("-")}`;
}

/**
 * A string is shown without its quotes, and so is a list of plain names.
 * @param {unknown} value
 */
export function toText(value) {
  const isName = (/** @type {unknown} */ it) => typeof it === "string" && /^[^,"[]+$/.test(it);
  if (Array.isArray(value) && value.length && value.every(isName)) return value.join(", ");
  return value == null ? "" : typeof value === "string" ? value : literal(value);
}

/**
 * Values are written as in TOML, but a string needs no quotes and a list no brackets.
 * @param {string} typed
 * @param {Schema} schema
 * @returns {unknown}
 */
function fromText(typed, schema) {
  const text = typed.trim();
  if (!text) return undefined;
  const value = read(`value = ${text}`)?.value;
  if (typeof value === "string") return value;
  if ((allows(schema, "string") || choices(schema)) && !allows(schema, "number")) return text;
  if (!/^[[{]/.test(text) && (allows(schema, "array") || /,\s/.test(text))) {
    return text.split(",").flatMap((item) => fromText(item, schema.items ?? {}) ?? []);
  }
  return value === undefined || value instanceof Date ? text : value;
}

/**
 * Splits `30ms` into 30 and `ms`.
 * @param {string} text
 */
function measure(text) {
  const [, digits, unit] = /^(\d[\d.]*(?:e[+-]?\d+)?)(\s*[\p{L}%/]*)$/u.exec(text.trim()) ?? [];
  return Number.isFinite(Number(digits)) ? { amount: Number(digits), unit } : undefined;
}

/**
 * Maps a slider's position, from 0 to 1, to a number and back.
 * @param {{ amount: number, unit: string }} start
 * @param {Schema} schema
 */
function scale({ amount, unit }, schema) {
  const whole = allows(schema, "integer");
  const least = Math.max(unit ? 0 : (schema.minimum ?? 0), whole && amount > 0 ? 1 : 0);
  const most = unit === "%" ? 100 : unit ? Infinity : (schema.maximum ?? Infinity);
  const linear = most <= 100 || amount === 0;
  const low = linear ? least : Math.max(least, amount / SLIDER_REACH);
  const high = most <= 100 ? most : Math.min(most, (amount || 1) * SLIDER_REACH);
  return {
    /** @param {number} at */
    value(at) {
      const exact = linear ? low + at * (high - low) : low * (high / low) ** at;
      const rounded = Math.min(Math.max(Number(exact.toPrecision(2)), low), high);
      return whole ? Math.round(rounded) : Number(rounded.toPrecision(12));
    },
    position: linear
      ? (amount - low) / (high - low)
      : Math.log(amount / low) / Math.log(high / low),
  };
}

/**
 * A slider that writes into `box`, keeping the unit that is there.
 * @param {HTMLInputElement} box
 * @param {string} label
 * @param {Schema} schema
 */
function slider(box, label, schema) {
  const input = html("input", {
    type: "range",
    max: SLIDER_STEPS,
    "aria-label": `${label} slider`,
  });
  const centre = () => {
    const start = measure(box.value || box.placeholder);
    input.hidden = !start;
    if (!start) return;
    const { value, position } = scale(start, schema);
    input.valueAsNumber = (position || 0) * SLIDER_STEPS;
    input.ariaValueText = box.value || box.placeholder;
    input.oninput = () => {
      box.value = input.ariaValueText = value(input.valueAsNumber / SLIDER_STEPS) + start.unit;
      box.dispatchEvent(new Event("input"));
    };
  };
  box.addEventListener("input", (event) => event.isTrusted && centre());
  centre();
  return input;
}

/**
 * @param {Schema} schema
 * @param {{ value: unknown, help?: string }[]} options
 * @param {unknown} value
 * @param {OnChange} onChange
 */
function select(schema, options, value, onChange) {
  const known = value === undefined || options.some((option) => option.value === value);
  const all = [{ value: undefined }, ...options, ...(known ? [] : [{ value }])];
  const unset = schema.default == null ? "default" : `default (${toText(schema.default)})`;
  const list = html(
    "select",
    {},
    ...all.map((option) =>
      html("option", { selected: option.value === value }, toText(option.value) || unset),
    ),
  );
  list.onchange = () => onChange(all[list.selectedIndex].value);
  return list;
}

/**
 * Doc comments mark keys and values with backticks.
 * @param {string | undefined} text
 * @param {string} [id]
 */
export function help(text, id) {
  return text === undefined ? undefined : html("p", { class: "help", id }, ...withCode(text));
}

/**
 * @param {string} id Unique on the page, and the same after the form is rebuilt.
 * @param {string} key
 * @param {Schema} schema
 * @param {unknown} value
 * @param {OnChange} onChange
 */
export function field(id, key, schema, value, onChange) {
  const label = title(key);
  const options = choices(schema);
  const box = html("input", {
    value: toText(value),
    placeholder: toText(schema.default),
    autocomplete: "off",
    spellcheck: "false",
  });
  box.oninput = () => onChange(fromText(box.value, schema));
  const control = options ? select(schema, options, value, onChange) : box;
  control.id = id;
  control.dataset.name = label;
  if (schema.description) control.setAttribute("aria-describedby", `${id}-help`);
  const slides = key !== "seed" && (allows(schema, "number") || allows(schema, "integer"));
  const unit = schema["x-unit"];
  return html(
    "div",
    { class: "field" },
    html("label", { for: id }, label, unit && html("span", { class: "muted" }, ` (${unit})`)),
    slides && !options && slider(box, label, schema),
    control,
    help(schema.description, `${id}-help`),
  );
}
