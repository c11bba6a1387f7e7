// The scenario, run for each of several values of one key.

import { button, download, fill, html } from "../dom.js";
import { help } from "../edit/field.js";
import { isTable, read } from "../edit/values.js";
import { presentation, title } from "../format.js";
import { resultsCsv } from "../keep/export.js";
import { fileStem, scenarioArgument, shellWord } from "../keep/project.js";
import { warning } from "../notice.js";
import { Stopped } from "../sim/engine.js";
import { Pool } from "../sim/pool.js";
import { askOnce } from "../sim/session.js";
import { chartFigure } from "./chart.js";
import { curvesAsInTable } from "./curves.js";

/** @import { Preset, Report } from "../../pkg/gridsched.js" */
/** @import { Project } from "../keep/project.js" */

const MOST_VALUES = 1000;
/** Keys that are worth a sweep, and take any positive value. */
const LIKELY_KEY = /(\.tasks|mean_gap|mtbf)$/;
const ADVICE = "Values are a list such as 1,2,5, or a range: 1..8, 0..1:0.25, 1..64:x2.";

/**
 * The dotted keys of all that is a number, with or without a unit.
 * @param {unknown} value
 * @param {string[]} path
 * @returns {[string, string][]}
 */
function quantities(value, path = []) {
  if (isTable(value) || Array.isArray(value)) {
    return Object.entries(value).flatMap(([key, inner]) => quantities(inner, [...path, key]));
  }
  return /^\d/.test(String(value)) ? [[path.join("."), String(value)]] : [];
}

/** Some values around the present one. @param {string} present */
function around(present) {
  const [, digits, unit] = /^([\d.]+(?:e[-+]?\d+)?)(.*)/.exec(present) ?? [];
  const value = Number(digits);
  if (!value) return [0, 1, 2, 3, 4].map((it) => it + unit);
  const round = Number.isInteger(value) && !unit ? Math.ceil : Number;
  const values = (value < 1 ? [0, 0.5, 1, 1.5] : [0.25, 0.5, 1, 2]).map(
    (factor) => round(Number((factor * value).toPrecision(12))) + unit,
  );
  return [...new Set(values)];
}

export class Sweep {
  #keys = html("datalist", { id: "sweep-keys" });
  #key = html("input", { list: "sweep-keys", required: true, spellcheck: "false" });
  #values = html("input", { required: true, spellcheck: "false" });
  #start = html("button", {}, "Sweep");
  #progress = html("progress", { "aria-label": "Progress of the sweep", hidden: true });
  #outcome = html("div", { class: "stack", "aria-live": "polite" });
  #charts = new AbortController();
  /** @type {Map<string, string>} */
  #present = new Map();
  /** @type {Pool | undefined} */
  #pool;
  /** @type {Project | undefined} */
  #project;
  #presets;

  /** @param {HTMLElement} parent @param {Preset[]} presets */
  constructor(parent, presets) {
    this.#presets = presets;
    this.#key.oninput = () => this.#suggestValues();
    const onsubmit = (/** @type {Event} */ event) => {
      event.preventDefault();
      if (this.#pool) this.#pool.stop();
      else if (this.#project) this.#run(this.#project);
    };
    const fields = [html("label", {}, "Key", this.#key), html("label", {}, "Values", this.#values)];
    fill(
      parent,
      html("div", { class: "row wrap" }, html("h3", {}, "Sweep"), help(ADVICE)),
      html("form", { class: "row wrap", onsubmit }, ...fields, this.#start, this.#progress),
      this.#keys,
      this.#outcome,
    ).hidden = false;
  }

  /** @param {Project} project */
  show(project) {
    if (project === this.#project) return;
    const isOther = project.id !== this.#project?.id;
    this.#project = project;
    this.#pool?.stop();
    this.#replace();
    this.#present = new Map(quantities({ ...read(project.text), version: undefined }));
    const keys = [...this.#present.keys()].slice(0, MOST_VALUES);
    fill(this.#keys, ...keys.map((value) => html("option", { value })));
    if (!isOther) return;
    const likely = keys.find((key) => LIKELY_KEY.test(key));
    this.#key.value = likely ?? keys.at(-1) ?? "seed";
    this.#suggestValues();
  }

  /** Offers values around the present one, and then takes back those that the scenario refuses. */
  async #suggestValues() {
    const [key, project] = [this.#key.value, this.#project];
    const present = this.#present.get(key);
    if (!present || !project) return;
    const values = around(present);
    const offered = (this.#values.value = values.join(","));
    if (LIKELY_KEY.test(key)) return;
    const accepted = await askOnce("accepted", project, key, values).catch(() => []);
    const isUntouched = this.#key.value === key && this.#values.value === offered;
    if (isUntouched && accepted.length) this.#values.value = accepted.join(",");
  }

  /** @param {import("../dom.js").Child[]} content */
  #replace(...content) {
    this.#charts.abort();
    fill(this.#outcome, ...content);
  }

  /** @param {Project} project */
  async #run(project) {
    const [pool, key] = [(this.#pool = new Pool()), this.#key.value.trim()];
    const vary = `${key}=${this.#values.value}`;
    [this.#start.textContent, this.#progress.hidden, this.#progress.value] = ["Stop", false, 0];
    try {
      const axis = await askOnce("sweepAxis", key, vary);
      if (axis.values.length > MOST_VALUES) {
        throw new Error(`The page takes ${MOST_VALUES} values. The command line takes more.`);
      }
      const variants = axis.values.map((value) => [`${key}=${value}`]);
      const reports = await pool.run(project, variants, (done) => (this.#progress.value = done));
      this.#showCurves(project, vary, axis, reports);
    } catch (error) {
      if (error instanceof Error && !(error instanceof Stopped))
        this.#replace(warning(error.message));
    }
    pool.stop();
    [this.#pool, this.#start.textContent, this.#progress.hidden] = [undefined, "Sweep", true];
  }

  /**
   * @param {Project} project
   * @param {string} vary
   * @param {import("./curves.js").Axis} axis
   * @param {Report[]} reports
   */
  #showCurves(project, vary, axis, reports) {
    const [{ titles, headline }] = reports;
    const options = Object.entries(titles).map(([value, text]) =>
      html(
        "option",
        { value, selected: value === headline },
        title(presentation(value, text).heading),
      ),
    );
    const [metric, holder] = [html("select", {}, ...options), html("div")];
    const draw = () => {
      this.#charts.abort();
      const { signal } = (this.#charts = new AbortController());
      const chart = curvesAsInTable(axis, reports, metric.value);
      const heading = `${title(chart.title)} by ${axis.label}`;
      fill(holder, chart.series.length ? chartFigure(chart, heading, signal) : help("No values."));
    };
    const save = () => download(`${fileStem(project)}-sweep.csv`, resultsCsv(reports, axis));
    const scenario = scenarioArgument(project, this.#presets);
    this.#replace(
      ...[...new Set(reports.flatMap(({ warnings }) => warnings))].slice(0, 3).map(warning),
      html("div", { class: "row" }, html("label", {}, "Metric", metric), button("Save CSV", save)),
      holder,
      html("pre", {}, `gridsched sweep ${scenario} --vary ${shellWord(vary)} --out sweep`),
    );
    metric.onchange = draw;
    draw();
  }
}
