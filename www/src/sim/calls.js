// What the page can ask of an engine. This runs in its worker, which holds one scenario.

import * as wasm from "../../pkg/gridsched.js";
import { SCENARIO_FILE } from "../keep/project.js";
import { answers, reader } from "./answers.js";
import { attached } from "./attached.js";
import { thin } from "./thin.js";
import { traceCalls } from "./trace-calls.js";

/** @import { Project } from "../keep/project.js" */
/** @typedef {typeof calls} Calls */

const PROGRESS_EVERY_MS = 50;

/** @type {wasm.Scenario} */
let scenario;
/** @type {wasm.Study} */
let study;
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
  ...answers,
  openFiles: wasm.openFiles,
  namesInUse: wasm.namesInUse,
  portable: wasm.portable,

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
    scenario = new wasm.Scenario(project.text, { name: SCENARIO_FILE, set }, attached(project));
  },

  /** @param {Project} project @param {string[]} set @returns {wasm.Report} */
  report(project, set) {
    calls.load(project, set);
    const report = scenario.run();
    scenario.free();
    return report;
  },

  /** Those of `values` that `key` may have. @param {Project} project @param {string} key @param {string[]} values */
  accepted: (project, key, values) =>
    values.filter((value) => {
      try {
        calls.load(project, [`${key}=${value}`]);
      } catch {
        return false;
      }
      scenario.free();
      return true;
    }),

  /** Answers once the scenario has loaded. */
  ready() {},

  run() {
    let told = performance.now();
    return scenario.runJson((done, total) => {
      if (performance.now() - told < PROGRESS_EVERY_MS) return;
      told = performance.now();
      postMessage({ progress: done / total });
    });
  },

  solverInputs: () => scenario.solverInputs(),

  /**
   * Advises on logs, in place of `load`. The traces of the recorded and the replayed run then stand
   * for those of two policies; `drawn` lists the ones that exist.
   * @param {object} question The options of `gridsched advise`.
   * @param {Project["files"]} files
   */
  study(question, files) {
    study = new wasm.Study(question, reader(files));
    [study.recorded(), study.replayed()].forEach((trace, at) => trace && traces.set(at, trace));
    const [advice, types, sizes] = [study.advice(), study.typesTable(), study.sizes()];
    return { advice, types, sizes, drawn: [...traces.keys()] };
  },

  orderCsv: () => study.orderCsv(),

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

  ...traceCalls(traceOf),
};
