// What all runs of all policies come to: the table, the warnings and the report's charts.

import { fill, html } from "../dom.js";
import { warning } from "../notice.js";
import { thin } from "../sim/thin.js";
import { chartFigure } from "./chart.js";
import { ResultsTable } from "./table.js";

/**
 * Says whether the paired differences single out a best policy.
 * @param {import("../../pkg/gridsched.js").Comparison} comparison
 */
function verdict({ best, clear_winner, differences }) {
  if (clear_winner) return `Run by run, ${best} beats every other with 95% confidence.`;
  const rivals = differences.filter(({ label, clearly_worse }) => !clearly_worse && label !== best);
  return `No clear winner: ${best} is not clearly ahead of ${rivals.map((it) => it.label).join(", ")}.`;
}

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
    const { results, warnings, charts, comparison } = report;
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
      html(
        "div",
        { class: "row wrap" },
        html("h3", {}, "Comparison"),
        html("p", { class: "help" }, method),
      ),
      ...warnings.map(warning),
      this.#table.element,
      runs > 1 && comparison ? html("p", { class: "help" }, verdict(comparison)) : undefined,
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
