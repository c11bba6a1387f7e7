// Shows a fault at the field or section that it is about, in the form's words.

import { html, withCode } from "../dom.js";
import { title } from "../format.js";
import { fieldId } from "./field.js";

/** @import { Diagnostic } from "../../pkg/gridsched.js" */
/** @import { Path } from "./values.js" */
/** @typedef {{ where: string, message: string, clear: () => void, reveal: () => void }} Mark */

/**
 * @param {Diagnostic} fault
 * @param {Path} given Where it is in the scenario.
 * @returns {Mark | undefined} Nothing if the form has no part there.
 */
export function markFault(fault, given) {
  const missing = /^the key `(\w+)` is missing/.exec(fault.message)?.[1];
  const path = missing ? [...given, missing] : [...given];
  while (path.length && !part(path)) path.pop();
  const control = part(path);
  if (!control) return;

  const message = inWords(fault, path);
  const note = html("p", { class: "fault", id: `${control.id}-fault` }, ...withCode(message));
  control.after(note);
  const isField = control.matches("input, select");
  if (isField) {
    control.ariaInvalid = "true";
    control.setAttribute("aria-errormessage", note.id);
  }
  const parts = path.map((_, depth) => part(path.slice(0, depth + 1)));
  const open = () => parts.forEach((at) => at?.closest("details")?.setAttribute("open", ""));
  open();
  return {
    where: parts.flatMap((at) => (at ? nameOf(at) : [])).join(" › "),
    message,
    clear() {
      note.remove();
      if (control.parentElement?.querySelector(".fault")) return;
      control.ariaInvalid = null;
      control.removeAttribute("aria-errormessage");
    },
    reveal() {
      open();
      control.focus();
    },
  };
}

/** A field's control, or a section's heading. @param {Path} path */
function part(path) {
  return path.length ? document.getElementById(fieldId(path)) : null;
}

/** @param {HTMLElement} control */
function nameOf(control) {
  return control.dataset.name ?? control.textContent;
}

/**
 * Calls keys by their labels, and drops the quotes that only TOML needs.
 * @param {Diagnostic} fault
 * @param {Path} path
 */
function inWords({ message, help }, path) {
  /** @param {string} quoted @param {string} key */
  const label = (quoted, key) => {
    const places = [[], path, path.slice(0, -1)].map((above) => [...above, ...key.split(".")]);
    return places.some(part) ? title(key.split(".").at(-1) ?? key) : quoted;
  };
  const cause = message
    .replace(/^the key (`\w+`) is missing/, "$1 needs a value")
    .replace(/^string "(.*)" does/, "`$1` does");
  const remedy = help === "add it" ? "" : help?.replace(/(?<!= |\[)"([^"\s]+)"(?![\]}])/g, "$1");
  const words = [cause, remedy]
    .filter(Boolean)
    .join("; ")
    .replace(/(?<!unknown \w+ |called )`([a-z][\w.]*)`(?! (?:does|is) not)/g, label);
  return words.charAt(0).toUpperCase() + words.slice(1) + (/[.?…]$/.test(words) ? "" : ".");
}
