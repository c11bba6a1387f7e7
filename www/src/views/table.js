// The policies' metrics side by side, sortable by any column.

import { button, fill, html } from "../dom.js";
import { inUnit, number, presentation, title, unitOf } from "../format.js";
import { Scroller } from "./scroller.js";

/** @import { PolicyResult, Report } from "../../pkg/gridsched.js" */
/**
 * @typedef {object} Column
 * @property {string} heading
 * @property {(result: PolicyResult) => number | string | undefined} key
 * @property {(result: PolicyResult) => import("../dom.js").Child[]} cell
 */

/** @param {number} from @param {number} to Both from 0 to 1. */
function stretch(from, to) {
  const element = html("i");
  element.style.left = `${100 * Math.max(from, 0)}%`;
  element.style.right = `${100 * (1 - to)}%`;
  return element;
}

/**
 * @param {string} name
 * @param {Report} report
 * @returns {Column}
 */
function metricColumn(name, { results, titles, headline }) {
  const all = results.flatMap(({ metrics }) => metrics[name] ?? []);
  const most = Math.max(...all.map(({ mean, ci95 }) => (mean ?? 0) + (ci95 ?? 0)));
  const least = Math.min(...all.map(({ mean }) => mean || most));
  const { heading, key, offset } = presentation(name, titles[name]);
  const unit = unitOf(key, least);
  return {
    heading: title(heading),
    key: ({ metrics }) => metrics[name]?.mean ?? undefined,
    cell({ metrics }) {
      const { mean, ci95 } = metrics[name] ?? {};
      if (mean == null) return ["–"];
      const tidy = (/** @type {number} */ value) => (Math.abs(value) < most * 1e-9 ? 0 : value);
      const [value, error] = [tidy(mean - offset), tidy(ci95 ?? 0)];
      const [part, margin] = [value, error].map((amount) => amount / (most - offset) || 0);
      const bars = [stretch(0, part), stretch(part - margin, part + margin)];
      return [
        inUnit(value, unit, unit.suffix === "%" ? 3 : 4),
        error > 0 && html("small", {}, ` ±${number(error / unit.size, 2)}`),
        name === headline && most > 0 && html("span", { class: "meter" }, ...bars),
      ];
    },
  };
}

export class ResultsTable {
  #scroller = new Scroller("Metrics");
  element = this.#scroller.element;
  /** Kept from one result to the next. */
  #order = { heading: "", sign: 1 };

  /** @param {Report} report */
  show(report) {
    const { results, titles, headline } = report;
    const names = [...new Set([headline, "ratio", ...Object.keys(titles)])].filter(
      (n) => n in titles,
    );
    /** @type {Column[]} */
    const columns = [
      { heading: "Policy", key: ({ label }) => label, cell: ({ label }) => [label] },
      ...names.map((name) => metricColumn(name, report)),
    ];
    const body = html("tbody");
    const heads = columns.map(({ heading }) => {
      const sort = () => {
        this.#order = { heading, sign: this.#order.heading === heading ? -this.#order.sign : 1 };
        arrange();
      };
      return html("th", { scope: "col" }, button(heading, sort));
    });
    const table = html("table", {}, html("thead", {}, html("tr", {}, ...heads)), body);
    const arrange = () => {
      const { heading, sign } = this.#order;
      const sorted = columns.findIndex((column) => column.heading === heading);
      for (const [position, head] of heads.entries()) {
        head.ariaSort = position !== sorted ? null : sign > 0 ? "ascending" : "descending";
      }
      const key = (/** @type {PolicyResult} */ row) => columns[sorted]?.key(row) ?? sign * Infinity;
      const rows = results.toSorted((a, b) => sign * (+(key(a) > key(b)) - +(key(a) < key(b))));
      fill(body, ...rows.map((result) => row(columns, result)));
      this.#scroller.show(table);
    };
    arrange();
  }
}

/** @param {Column[]} columns @param {PolicyResult} result */
function row([first, ...others], result) {
  const cells = others.map(({ cell }) => html("td", {}, ...cell(result)));
  return html("tr", {}, html("th", { scope: "row" }, ...first.cell(result)), ...cells);
}
