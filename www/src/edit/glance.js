// Keeps the results in reach of the form: their headline beside it, and a key to go to and fro.

import { button, byId, fill, html } from "../dom.js";
import { above, presentation, quantity, title } from "../format.js";

/** @import { Report } from "../../pkg/gridsched.js" */

export class Glance {
  #list = html("dl", { tabindex: "0", "aria-label": "Headline results" });
  #title = html("b");
  #note = html("span", { class: "muted" });
  /** Where the user was in the form. @type {HTMLElement | undefined} */
  #left;

  constructor() {
    const [table, scenario] = [byId("comparison"), byId("scenario")];
    const toTable = button("Table", () => this.#toTable(), {
      class: "quiet",
      "aria-label": "Go to the table",
      "aria-keyshortcuts": "Escape",
      title: "Esc goes there and back",
    });
    const heading = html("div", { class: "row" }, this.#title, this.#note, toTable);
    scenario.prepend(html("div", { id: "glance" }, heading, this.#list));
    const back = button("Back to the form", () => this.#toForm(), { id: "to-form", hidden: true });
    table.before(back);

    table.tabIndex = -1;
    byId("form").addEventListener("focusin", ({ target }) => {
      this.#left = /** @type {HTMLElement} */ (target);
      back.hidden = true;
    });
    byId("form").addEventListener("keydown", ({ key }) => key === "Escape" && this.#toTable());
    table.addEventListener("keydown", ({ key }) => key === "Escape" && this.#toForm());
    // On a phone both stick to the top, one below the other.
    const bar = byId("run-bar");
    new ResizeObserver(() =>
      scenario.style.setProperty("--run-bar-height", `${bar.offsetHeight}px`),
    ).observe(bar);
    new IntersectionObserver(
      (entries) => scenario.classList.toggle("far-from-table", !entries.at(-1)?.isIntersecting),
      { rootMargin: "-120px" },
    ).observe(table);
  }

  /** @param {Report} report */
  show({ headline, titles, results }) {
    const { heading, key, offset } = presentation(headline, titles[headline] ?? "");
    this.#title.textContent = title(heading);
    const rows = results.map(({ label, metrics }) => {
      const mean = metrics[headline]?.mean;
      const value = typeof mean === "number" ? quantity(key, above(mean, offset)) : "none";
      return html("div", {}, html("dt", {}, label), html("dd", {}, value));
    });
    fill(this.#list, ...rows);
  }

  /** @param {boolean} isStale */
  markStale(isStale) {
    this.#note.textContent = isStale ? "out of date" : "";
    this.#list.classList.toggle("stale", isStale);
  }

  #toTable() {
    byId("to-form").hidden = false;
    byId("comparison").focus({ preventScroll: true });
    byId("comparison").scrollIntoView();
  }

  #toForm() {
    byId("to-form").hidden = true;
    const tab = byId("scenario").querySelector("[aria-selected=true]");
    const target = this.#left?.checkVisibility() ? this.#left : tab;
    /** @type {HTMLElement} */ (target).focus();
  }
}
