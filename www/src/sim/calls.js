// What the page can ask of an engine. This runs in its worker, which holds one scenario.

import * as wasm from "../../pkg/gridsched.js";
import { attached, SCENARIO_FILE } from "../keep/project.js";
import { BAR, TRANSFER } from "./bars.js";
import { thin } from "./thin.js";

/** @import { Project } from "../keep/project.js" */
/** @typedef {typeof calls} Calls */
/** @typedef {wasm.Span & { position: number }} Span */

const PROGRESS_EVERY_MS = 50;

/** @type {wasm.Scenario} */
let scenario;
/** The files that the scenario has read. @type {Set<string>} */
const paths = new Set();
/** @type {Map<number, wasm.Trace>} */
const traces = new Map();

/** @param {number} policy */
function traceOf(policy) {
  const trace = traces.get(policy) ?? scenario.trace(policy);
  traces.set(policy, trace);
  return trace;
}

/**
 * @param {string} label
 * @param {string[]} values
 * @returns {import("../views/curves.js").Axis}
 */
function axisOf(label, values) {
  return { label, values, numbers: wasm.sweepNumbers(values) };
}

export const calls = {
  papers() {
    /** @param {wasm.Figure} figure */
    const withAxis = (figure) => {
      const values = figure.points.map(({ x }) => x);
      return { ...figure, axis: axisOf(figure.x_label, values) };
    };
    return wasm.papers().map((paper) => ({ ...paper, figures: paper.figures.map(withAxis) }));
  },

  /** @param {string} key @param {string} vary As for `--vary`. */
  sweepAxis: (key, vary) => axisOf(key, wasm.sweepValues(vary)),

  /** @param {Project} project @param {string[]} set */
  load(project, set = []) {
    const readFile = (/** @type {string} */ path) => (paths.add(path), attached(project, path));
    scenario = new wasm.Scenario(project.text, { name: SCENARIO_FILE, set }, readFile);
  },

  /** @param {Project} project @param {string[]} set @returns {wasm.Report} */
  report(project, set) {
    calls.load(project, set);
    const report = scenario.run();
    scenario.free();
    return report;
  },

  paths: () => [...paths],

  run() {
    let told = performance.now();
    return scenario.runJson((done, total) => {
      if (performance.now() - told < PROGRESS_EVERY_MS) return;
      told = performance.now();
      postMessage({ progress: done / total });
    });
  },

  /** @param {wasm.TraceFormat} format */
  writeTraces: (format) => scenario.writeTraces(format),

  /** Frees the traces of all other policies. @param {number[]} policies */
  keepTraces(policies) {
    for (const [policy, trace] of traces) {
      if (!policies.includes(policy) && traces.delete(policy)) trace.free();
    }
  },

  /** @param {number} policy */
  trace(policy) {
    const summary = traceOf(policy).summary();
    const charts = summary.charts.map(thin).filter(({ series }) => series.length);
    return { ...summary, charts };
  },

  /** @param {number} policy */
  graph: (policy) => traceOf(policy).graph(),

  /**
   * @param {number} policy
   * @param {number[]} lanes
   * @param {{ from: number, to: number }} times
   * @param {number} width
   */
  bars: (policy, lanes, { from, to }, width) =>
    traceOf(policy).bars(Uint32Array.from(lanes), from, to, width),

  /** @param {number} policy @param {number} position @returns {Span | undefined} */
  span(policy, position) {
    const span = traceOf(policy).span(position);
    return span ? { ...span, position } : undefined;
  },

  /**
   * The span nearest to a time, within reach of it. Of several there, the one drawn last.
   * @param {number} policy
   * @param {number} lane
   * @param {{ seconds: number, reach: number }} at
   * @param {boolean} onStrip Whether it is where transfers are drawn, which else yield to work.
   * @returns {Span | undefined}
   */
  spanAt(policy, lane, { seconds, reach }, onStrip) {
    const middle = 1e6;
    const times = { from: seconds - reach, to: seconds + reach };
    const bars = calls.bars(policy, [lane], times, 2 * middle);
    let best = { distance: Infinity, position: -1 };
    for (let at = 0; at < bars.length; at += BAR) {
      const yields = bars[at + 1] === TRANSFER && !onStrip ? middle : 0;
      const distance = Math.max(bars[at + 2] - middle, middle - bars[at + 3], 0) + yields;
      if (distance <= best.distance) best = { distance, position: bars[at + 4] };
    }
    return best.position < 0 ? undefined : calls.span(policy, best.position);
  },

  /**
   * @param {"replicas" | "m" | "hedge"} solver
   * @param {any} question
   * @param {string | undefined} samples The text of the file that the question names.
   */
  solve(solver, question, samples) {
    const solvers = { replicas: wasm.solveReplicas, m: wasm.solveM, hedge: wasm.solveHedge };
    return solvers[solver](question, () => samples);
  },
};
