// What all runs of all policies come to: the answer, the table, the warnings and the report's charts.

import { fill, html } from "../dom.js";
import { warning } from "../notice.js";
import { thin } from "../sim/thin.js";
import { chartFigure } from "./chart.js";
import { headline, prose } from "./parts.js";
import { ResultsTable } from "./table.js";

export class Comparison {
  #table = new ResultsTable();
  #charts = new AbortController();
  #parent;

  /** @param {HTMLElement} parent */
  constructor(parent) {
    this.#parent = parent;
  }

  /** @param {import("../../pkg/gridsched.js").Report} report */
  show(report) {
    const { results, warnings, charts, summary = [] } = report;
    this.#charts.abort();
    const { signal } = (this.#charts = new AbortController());
    this.#table.show(report);
    const runs = results[0]?.runs ?? 0;
    const method =
      runs > 1
        ? `Means of ${runs.toLocaleString("en")} runs, ± half the 95% confidence interval.`
        : "One run of each policy.";
    fill(
      this.#parent,
      html("div", { class: "opening" }, headline(summary[0]), prose(summary.slice(1))),
      html(
        "div",
        { class: "row wrap" },
        html("h3", {}, "Comparison"),
        html("p", { class: "help" }, method),
      ),
      ...warnings.map(warning),
      this.#table.element,
      html(
        "div",
        { class: "charts" },
        ...charts
          .map(thin)
          .filter(({ series }) => series.length)
          .map((c) => chartFigure(c, c.title, signal)),
      ),
    ).hidden = false;
  }
}
