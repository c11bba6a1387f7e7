// What the Gantt chart and the graph ask about a trace. This runs in the worker.

import { failedTasks } from "../views/graph-states.js";
import { BAR, DOWN, SHADED_BAR, TRANSFER, WAITING } from "./bars.js";

/** @import * as wasm from "../../pkg/gridsched.js" */
/** @typedef {wasm.Span & { position: number }} Span */
/** @typedef {{ from: number, to: number }} Times */
/** @typedef {{ first: number, count: number }} Lanes */

/** @param {wasm.Trace} trace @param {number} position @returns {Span | undefined} */
function spanOf(trace, position) {
  const span = position >= 0 && trace.span(position);
  return span ? { ...span, position } : undefined;
}

/**
 * The bars of one lane, from left to right.
 * @param {wasm.Trace} trace
 * @param {number} lane
 * @param {Times} times
 * @param {number} width
 */
function barsOf(trace, lane, { from, to }, width) {
  const numbers = trace.bars(Uint32Array.of(lane), from, to, width);
  const bars = Array.from({ length: numbers.length / BAR }, (_, bar) => {
    const [, , left, right, position] = numbers.subarray(bar * BAR);
    return { left, right, position };
  });
  return bars.sort((a, b) => a.left - b.left);
}

/** @param {(policy: number) => wasm.Trace} traceOf */
export const traceCalls = (traceOf) => ({
  /** @param {number} policy */
  graph(policy) {
    const graph = traceOf(policy).graph();
    const lost = new Set(traceOf(policy).lostTasks());
    return graph && { ...graph, failed: failedTasks(graph.history, lost) };
  },

  /**
   * What to paint, and the labels of the bars that have room for one, by their span.
   * @param {number} policy
   * @param {(Lanes & { labelWidth: number })[]} rows Each says how wide a labelled bar must be.
   * @param {Times} times
   * @param {number} width
   */
  bars(policy, rows, { from, to }, width) {
    const trace = traceOf(policy);
    const edges = [rows[0].first, ...rows.map(({ first, count }) => first + count)];
    const bars = trace.rows(Uint32Array.from(edges), from, to, width);
    /** @type {Map<number, string | undefined>} */
    const labels = new Map();
    for (let at = 0; at < bars.length; at += SHADED_BAR) {
      const hasRoom = bars[at + 3] - bars[at + 2] >= rows[bars[at]].labelWidth;
      const isWork = ![TRANSFER, DOWN, WAITING].includes(bars[at + 1]) && bars[at + 4] >= 0;
      if (hasRoom && isWork) labels.set(bars[at + 4], trace.label(bars[at + 4]));
    }
    return { bars, labels };
  },

  /** All that was done for a task. @param {number} policy @param {string} task */
  spansOf: (policy, task) =>
    [...traceOf(policy).labelled(task)].flatMap((at) => spanOf(traceOf(policy), at) ?? []),

  /** The longest work whose label holds `part`. @param {number} policy @param {string} part @param {number} most */
  longest: (policy, part, most) =>
    [...traceOf(policy).longest(part, most)].flatMap((at) => spanOf(traceOf(policy), at) ?? []),

  /**
   * The span nearest to a time, within reach of it. Of several there, the one drawn last.
   * @param {number} policy
   * @param {Lanes} lanes
   * @param {{ seconds: number, reach: number }} at
   * @param {boolean} onStrip Whether it is where transfers are drawn, which else yield to work.
   */
  spanAt(policy, { first, count }, { seconds, reach }, onStrip) {
    const [trace, middle] = [traceOf(policy), 1e6];
    const lanes = Uint32Array.from({ length: count }, (_, lane) => first + lane);
    const bars = trace.bars(lanes, seconds - reach, seconds + reach, 2 * middle);
    let best = { distance: Infinity, position: -1 };
    for (let at = 0; at < bars.length; at += BAR) {
      const yields = bars[at + 1] === TRANSFER && !onStrip ? middle : 0;
      const distance = Math.max(bars[at + 2] - middle, middle - bars[at + 3], 0) + yields;
      if (distance <= best.distance) best = { distance, position: bars[at + 4] };
    }
    return spanOf(trace, best.position);
  },

  /**
   * The next span in view along the lane of `span`, or the nearest in the next lane that has any.
   * @param {number} policy
   * @param {Span | undefined} span
   * @param {{ along: number, down: number }} step One is 0, and the other 1 or -1.
   * @param {{ lanes: Lanes, times: Times, width: number }} view
   */
  spanBeside(policy, span, { along, down }, { lanes: { first, count }, times, width }) {
    const isInView = (/** @type {number} */ lane) => lane >= first && lane < first + count;
    const isPlaced = span !== undefined && isInView(span.lane);
    const x = span ? ((span.start_s - times.from) / (times.to - times.from)) * width : 0;
    const way = (isPlaced && down) || 1;
    for (let lane = isPlaced ? span.lane + down : first; isInView(lane); lane += way) {
      const bars = barsOf(traceOf(policy), lane, times, width);
      if (!bars.length) continue;
      const current = bars.findIndex(({ position }) => position === span?.position);
      const next =
        current < 0 ? (bars.find(({ right }) => right > x) ?? bars.at(-1)) : bars[current + along];
      return next && spanOf(traceOf(policy), next.position);
    }
    return undefined;
  },
});
