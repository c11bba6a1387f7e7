// The form's sections and fields, made from a kind's schema and policies.

import { button, html } from "../dom.js";
import { title } from "../format.js";
import { renamed } from "./entries.js";
import { field, fieldId, help, toText } from "./field.js";
import { isOptional, paramSchema, resolve } from "./schema.js";
import { isTable, literal, valueAt } from "./values.js";

/** @import { Kind } from "../../pkg/gridsched.js" */
/** @import { Child } from "../dom.js" */
/** @import { Schema } from "./schema.js" */
/** @import { Path } from "./values.js" */
/**
 * @typedef {object} Actions
 * @property {(path: Path, value: string) => void} set The value is as for `--set`.
 * @property {(path: Path) => void} remove
 * @property {(path: Path, candidates: unknown[]) => void} add
 */

/** A preset sets these; `policies` has a section of its own. */
const NOT_FIELDS = ["version", "kind", "policies"];
/** Each entry has a dozen fields, so a longer list is left to the TOML tab. */
const MOST_ENTRIES = 200;
/** @type {Schema} */
const LABEL = { type: "string", description: "Its name in the results." };

export class Sections {
  /** Each brings one part up to date with `#values`. @type {((edited: string) => void)[]} */
  #updates = [];
  /** The lists, and how many entries each was drawn with. @type {[Path, number][]} */
  #lists = [];
  /** @type {unknown} */
  #values;
  #known;
  #opened;
  #actions;

  /**
   * @param {Kind} kind
   * @param {Record<string, unknown>} values
   * @param {Map<string, boolean>} opened The user's choice for each section, by id.
   * @param {Actions} actions
   */
  constructor({ schema, policies }, values, opened, actions) {
    /** @type {Schema} */
    this.root = schema;
    this.#known = policies;
    this.#values = values;
    this.#opened = opened;
    this.#actions = actions;
    this.parts = [this.#policies(), ...this.#fields([], schema, NOT_FIELDS)];
  }

  /**
   * Shows other values in the same elements, so a slider can go on moving. Returns false if a list
   * has changed in length, which needs new ones.
   * @param {unknown} values
   * @param {string} edited The id of the field that stays as the user has it.
   */
  update(values, edited) {
    this.#values = values;
    if (this.#lists.some(([path, length]) => this.#entries(path).length !== length)) return false;
    for (const update of this.#updates) update(edited);
    return true;
  }

  /** @param {() => void} update */
  #keepUp(update) {
    update();
    this.#updates.push(update);
  }

  /** @param {Path} path */
  #at(path) {
    return valueAt(this.#values, path);
  }

  /** @param {Path} path @returns {any[]} */
  #entries(path) {
    return Array.isArray(this.#at(path)) ? this.#at(path) : [];
  }

  /**
   * Plain values come before sections, and values that are set before those that are not. A key
   * that the schema lacks has a field too, so that it can be cleared.
   * @param {Path} path
   * @param {Schema} schema
   * @param {string[]} except
   * @returns {HTMLElement[]}
   */
  #fields(path, { properties = {} }, except = []) {
    const given = isTable(this.#at(path)) ? Object.keys(this.#at(path)) : [];
    const parts = [...new Set([...given, ...Object.keys(properties)])]
      .filter((key) => !except.includes(key) && /^[\w-]+$/.test(key))
      .map((key) => this.#part([...path, key], properties[key] ?? {}));
    const isSection = (/** @type {HTMLElement} */ part) => Number(part.tagName === "DETAILS");
    return parts.sort((a, b) => isSection(a) - isSection(b));
  }

  /** @param {Path} path @param {Schema} unresolved */
  #part(path, unresolved) {
    const [name, value] = [title(String(path.at(-1))), this.#at(path)];
    const schema = resolve(unresolved, this.root, value);
    const [given, about] = [value !== undefined, help(schema.description)];
    if (schema.properties && (!given || isTable(value))) {
      const canGo = path.length > 1 || isOptional(this.root, path);
      const parts = [...this.#fields(path, schema), canGo && this.#remover(path, () => name)];
      return this.#section(path, () => name, given, about, ...parts);
    }
    const item = schema.items && resolve(schema.items, this.root, undefined);
    if (item?.properties && (!given || (Array.isArray(value) && value.every(isTable)))) {
      return this.#section(path, () => name, given, about, ...this.#list(path, item));
    }
    return this.#field(path, { ...schema, items: item });
  }

  /** @param {Path} path @param {Schema} schema */
  #field(path, schema) {
    const id = fieldId(path);
    const draw = () =>
      field(id, String(path.at(-1)), schema, this.#at(path), (value) =>
        this.#actions.set(path, value === undefined ? "" : literal(value)),
      );
    let [element, shown] = [draw(), toText(this.#at(path))];
    this.#updates.push((edited) => {
      const text = toText(this.#at(path));
      if (text !== shown && id !== edited) element.replaceWith((element = draw()));
      shown = text;
    });
    return element;
  }

  /** @param {Path} path @param {Schema} schema */
  #list(path, schema) {
    const { length } = this.#entries(path);
    this.#lists.push([path, length]);
    const sections = Array.from({ length: Math.min(length, MOST_ENTRIES) }, (_, position) => {
      const at = [...path, position];
      const name = () => entryName(this.#at(at), schema) || `Entry ${position + 1}`;
      const parts = [...this.#fields(at, schema), this.#remover(at, name)];
      return this.#section(at, name, position === 0, ...parts);
    });
    const add = () => {
      const entries = this.#entries(path);
      const candidates = [...entries.slice(-1), ...(schema.examples ?? [{}])];
      this.#actions.add(
        path,
        candidates.map((candidate) => renamed(candidate, entries)),
      );
    };
    return [
      ...sections,
      length > MOST_ENTRIES && help(`The other ${length - MOST_ENTRIES} are in the TOML tab.`),
      button("Add", add, { id: `${fieldId(path)}-add` }),
    ];
  }

  /** @param {Path} path @param {() => string} name */
  #remover(path, name) {
    const remover = button("Remove", () => this.#actions.remove(path), { class: "quiet" });
    this.#keepUp(() => {
      remover.hidden = this.#at(path) === undefined;
      remover.ariaLabel = `Remove ${name()}`;
    });
    return remover;
  }

  /**
   * @param {Path} path
   * @param {() => string} name
   * @param {boolean} open
   * @param {Child[]} children
   */
  #section(path, name, open, ...children) {
    const id = fieldId(path);
    const onclick = () => void this.#opened.set(id, !section.open);
    const heading = html("summary", { id, onclick });
    const section = html("details", { open: this.#opened.get(id) ?? open }, heading, ...children);
    this.#keepUp(() => (heading.textContent = name()));
    return section;
  }

  #policies() {
    const path = ["policies"];
    const options = this.#known.map(({ name, summary }) =>
      html("option", { value: name }, `${name}: ${summary}`),
    );
    const picker = html("select", { "aria-label": "Policy to add" }, ...options);
    const add = () => {
      const { name, params } = this.#known[picker.selectedIndex];
      // Of the parameters with no default, some are needed. Each is tried at a small value.
      const guesses = params
        .filter((param) => param.default === null)
        .map(({ name, min, max }) => [name, Math.min(Math.max(2, min ?? 2), max ?? Infinity)]);
      const sets = [...guesses.map((guess) => [guess]), guesses].filter((set) => set.length);
      this.#actions.add(path, [name, ...sets.map((set) => ({ name, ...Object.fromEntries(set) }))]);
    };
    const adder = button("Add", add, { id: "add-policy", "aria-label": "Add policy" });
    const entries = this.#entries(path).map((_, position) => this.#policy([...path, position]));
    const row = html("div", { class: "row" }, picker, adder);
    return this.#section(path, () => "Policies", true, ...entries, row);
  }

  /** @param {Path} path */
  #policy(path) {
    const entry = () => (isTable(this.#at(path)) ? this.#at(path) : { name: this.#at(path) });
    const given = String(entry().name).toLowerCase();
    const policy = this.#known.find(({ name, aliases }) => [name, ...aliases].includes(given));
    const params = (policy?.params ?? []).map((param) => [param.name, paramSchema(param)]);
    const properties = { ...Object.fromEntries(params), label: LABEL };
    const name = () => {
      const { name, label, ...rest } = entry();
      const settings = Object.entries(rest).filter(([, value]) => !isTable(value));
      return String(label ?? [name, ...settings.map((pair) => pair.join("="))].join(" "));
    };
    const fields = this.#fields(path, { properties }, ["name"]);
    return this.#section(
      path,
      name,
      false,
      help(policy?.summary),
      ...fields,
      this.#remover(path, name),
    );
  }
}

/**
 * What an entry is called, or else what it applies to.
 * @param {Record<string, unknown>} entry
 * @param {Schema} schema
 */
function entryName(entry, { properties = {} }) {
  const keys = ["name", "id", "task", "type", "hosts", "links", "class"];
  const name = keys.map((key) => toText(entry?.[key])).find(Boolean) ?? "";
  return name === "*" ? "All" : name || ("hosts" in properties ? "All hosts" : "");
}
