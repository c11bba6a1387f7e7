// A table that scrolls sideways, and names the columns that are out of sight.

import { button, html } from "../dom.js";

const MOST_NAMED = 4;

export class Scroller {
  #box = html("div", { class: "scroller", tabindex: 0, role: "group" });
  #more = button("", () => this.#advance(), { class: "quiet more", hidden: true });
  /** The first column that is hidden on the right. @type {HTMLElement | undefined} */
  #next;
  element = html("div", {}, this.#more, this.#box);

  /** @param {string} label @param {boolean} isPlain Whether it is a table of texts. */
  constructor(label, isPlain = false) {
    this.#box.ariaLabel = label;
    this.#box.classList.toggle("plain", isPlain);
    this.#box.addEventListener("scroll", () => this.#mark());
    new ResizeObserver(() => this.#mark()).observe(this.#box);
  }

  /** @param {HTMLTableElement} table Give it again when its rows have changed. */
  show(table) {
    if (table.parentElement !== this.#box) this.#box.replaceChildren(table);
    requestAnimationFrame(() => this.#mark());
    return this;
  }

  /** Where the columns that scroll can be seen, beside the first, which is pinned. @param {HTMLElement} first */
  #window(first) {
    return {
      left: first.getBoundingClientRect().right,
      right: this.#box.getBoundingClientRect().right,
    };
  }

  /** Blanks a column that is cut, since half of a number reads as another number. */
  #mark() {
    const rows = [...(this.#box.querySelector("table")?.rows ?? [])];
    const [first, ...heads] = rows[0]?.cells ?? [];
    if (!first) return;
    const { left, right } = this.#window(first);
    const places = heads.map((head) => head.getBoundingClientRect());
    places.forEach((place, at) => {
      const isCut =
        place.width < right - left && (place.left < left - 2 || place.right > right + 2);
      for (const row of rows) row.cells[at + 1]?.classList.toggle("cut", isCut);
    });
    const hidden = heads.filter((_, at) => places[at].right > right + 2);
    const names = hidden.slice(0, MOST_NAMED).map((head) => head.textContent);
    const others = hidden.length > MOST_NAMED ? ` and ${hidden.length - MOST_NAMED} more` : "";
    this.#next = hidden[0];
    this.#more.hidden = this.#box.scrollWidth <= this.#box.clientWidth + 2;
    this.#more.textContent = this.#next ? `${names.join(", ")}${others} →` : "← The first columns";
  }

  #advance() {
    const first = this.#box.querySelector("th");
    if (!this.#next || !first) return this.#box.scrollTo({ left: 0 });
    const step = this.#next.getBoundingClientRect().left - this.#window(first).left;
    this.#box.scrollBy({ left: step > 2 ? step : this.#box.clientWidth / 2 });
  }
}
