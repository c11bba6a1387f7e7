// The papers' claims and figures, computed in the browser. Each point of a figure opens its scenario.

import { editScenario } from "../../pkg/gridsched.js";
import { dialog, showDialog } from "../dialogs.js";
import { button, fill, html } from "../dom.js";
import { withTrueLabels } from "../edit/labels.js";
import { fromPreset } from "../keep/project.js";
import { notifyError } from "../notice.js";
import { Stopped } from "../sim/engine.js";
import { Pool } from "../sim/pool.js";
import { askOnce } from "../sim/session.js";
import { thin } from "../sim/thin.js";
import { chartFigure } from "./chart.js";
import { claimsOf } from "./claims.js";
import { curves } from "./curves.js";

/** @import { Chart, Preset } from "../../pkg/gridsched.js" */
/** @import { Project } from "../keep/project.js" */
/** @typedef {ReturnType<import("../sim/calls.js").Calls["papers"]>[number]} Paper */
/** @typedef {Paper["figures"][number]} Figure */

/** Charts by paper and figure, cached until the page closes. @type {Map<string, Chart & { note: string }>} */
const computed = new Map();

/** @param {Figure} figure @param {Project} project @param {Pool} pool */
async function compute({ points, metric, axis }, project, pool) {
  const variants = points.map(({ set }) => set);
  const reports = await pool.run(project, variants);
  return metric ? curves(axis, reports, metric) : thin(reports[0].charts[0]);
}

/**
 * @param {Figure} figure
 * @param {Project} project
 * @param {Preset[]} presets
 * @param {(project: Project) => void} onOpen
 */
function openers({ points, title }, project, presets, onOpen) {
  const buttons = points.map(({ x, set }) => {
    const open = () => {
      dialog.close();
      const text = withTrueLabels(project.text, editScenario(project.text, set), presets);
      onOpen({ ...project, text });
    };
    return button(x, open, { class: "quiet", "aria-label": `Open ${x}, of ${title}` });
  });
  return html("div", { class: "openers" }, html("span", { class: "muted" }, "Open"), ...buttons);
}

/**
 * @param {Paper} paper
 * @param {Preset[]} presets
 * @param {(project: Project) => void} onOpen
 * @param {AbortSignal} signal
 */
function figuresOf(paper, presets, onOpen, signal) {
  const pool = new Pool();
  signal.addEventListener("abort", () => pool.stop());
  let earlier = Promise.resolve();
  const cards = paper.figures.map((figure) => {
    const project = fromPreset(presets.filter(({ name }) => name === figure.preset)[0]);
    const number = /^\d[\d.]*/.exec(figure.name);
    const heading = number ? `Figure ${number}: ${figure.title}` : figure.title;
    const place = html("div", { class: "pending" }, html("b", {}, heading), "Computing…");
    earlier = earlier.then(async () => {
      const key = `${paper.name} ${figure.name}`;
      const chart = computed.get(key) ?? (await compute(figure, project, pool));
      computed.set(key, chart);
      if (!signal.aborted) place.replaceWith(chartFigure(chart, heading, signal));
    });
    return html("div", {}, place, openers(figure, project, presets, onOpen));
  });
  earlier.then(
    () => pool.stop(),
    (error) => error instanceof Stopped || (dialog.close(), notifyError(error)),
  );
  return cards;
}

/** @param {Preset[]} presets @param {(project: Project) => void} onOpen */
export async function showPapers(presets, onOpen) {
  const papers = await askOnce("papers");
  const options = papers.map(({ title }) => html("option", {}, title));
  const choice = html("select", { "aria-label": "Paper" }, ...options);
  const [figures, verdicts] = [html("div", { class: "charts" }), html("div")];
  let shown = new AbortController();
  const show = () => {
    const paper = papers[choice.selectedIndex];
    shown.abort();
    shown = new AbortController();
    fill(verdicts, claimsOf(paper.name, shown.signal));
    fill(figures, ...figuresOf(paper, presets, onOpen, shown.signal));
  };
  choice.onchange = show;
  dialog.addEventListener("close", () => shown.abort(), { once: true });
  showDialog("Do the papers' claims hold?", choice, verdicts, html("h3", {}, "Figures"), figures);
  show();
}
