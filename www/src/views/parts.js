// Pieces that the views of answers share.

import { button, html, withCode } from "../dom.js";
import { shellWord } from "../keep/project.js";
import { notifyError } from "../notice.js";
import { Scroller } from "./scroller.js";

/** The sentence that a view opens with. @param {string} text */
export function headline(text) {
  return html("p", { class: "answer" }, ...withCode(text));
}

/** @param {string[]} sentences */
export function prose(sentences) {
  return sentences.length > 0 && html("p", { class: "prose" }, ...withCode(sentences.join(" ")));
}

/** @param {HTMLElement} shown @param {string} text */
export function copyable(shown, text) {
  const copy = button("Copy", () =>
    navigator.clipboard.writeText(text).then(() => (copy.textContent = "Copied"), notifyError),
  );
  // Browsers offer the clipboard to secure origins alone.
  return html("div", { class: "row copyable" }, shown, isSecureContext && copy);
}

/** What stands in for an answer that is being computed. @param {string} text */
export function waiting(text) {
  return html("p", { class: "row muted" }, html("progress", { "aria-label": text }), text);
}

/**
 * A table of texts that scrolls sideways.
 * @param {string} label
 * @param {string[]} heads
 * @param {{ chosen?: boolean, cells: import("../dom.js").Child[] }[]} rows
 */
export function plainTable(label, heads, rows) {
  const head = html("tr", {}, ...heads.map((text) => html("th", { scope: "col" }, text)));
  const body = rows.map(({ chosen, cells }) =>
    html("tr", { class: chosen && "chosen" }, ...cells.map((text) => html("td", {}, text))),
  );
  const table = html("table", {}, html("thead", {}, head), html("tbody", {}, ...body));
  return new Scroller(label, true).show(table).element;
}

/**
 * The command that gives the same numbers.
 * @param {string[]} words Those after `gridsched`.
 * @param {Record<string, unknown>} options As the library names them.
 */
export function command(words, options) {
  const flags = Object.entries(options).flatMap(([key, value]) => {
    const flag = `--${key.replaceAll("_", "-")}`;
    if (value == null || value === false) return [];
    return value === true ? [flag] : [flag, String(value).replaceAll(", ", ",")];
  });
  return html(
    "pre",
    { class: "command" },
    ["gridsched", ...words, ...flags].map(shellWord).join(" "),
  );
}
