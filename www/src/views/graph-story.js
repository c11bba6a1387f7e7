// What became of one task of a workflow: its states, where it ran, and what the planner knew.

import { facts, html } from "../dom.js";
import { describeFact, duration, title } from "../format.js";

/** @import { Lane, Span, TaskGraph } from "../../pkg/gridsched.js" */

/** What each kind of span says of a copy of the task, in the order in which they are told. */
const FATES = { compute: "Ran on", lost: "Lost on", cancelled: "Copy cancelled on" };

/**
 * Joins the stretches between checkpoints, and then the cores that ran side by side.
 * @param {Span[]} spans Of one activity.
 */
function copies(spans) {
  /** @type {Map<string, Span>} */
  const byCore = new Map();
  for (const span of spans) {
    const key = `${span.lane} ${span.facts.find(([name]) => name === "attempt")}`;
    byCore.set(key, { ...span, start_s: byCore.get(key)?.start_s ?? span.start_s });
  }
  /** @type {Map<string, number[]>} */
  const byTime = new Map();
  for (const { lane, start_s, end_s } of byCore.values()) {
    const time = `${duration(start_s)} to ${duration(end_s)}`;
    byTime.set(time, [...(byTime.get(time) ?? []), lane]);
  }
  return [...byTime];
}

/**
 * @param {TaskGraph} graph
 * @param {number} task
 * @param {Span[]} spans The task's own. They know which copy won; the planner placed only the first.
 * @param {Lane[]} lanes
 */
export function story({ history, decisions }, task, spans, lanes) {
  const changes = history[task].map(
    ({ time_s, state, cause }) => `${state}${cause ? ` (${cause})` : ""} at ${duration(time_s)}`,
  );
  const runs = Object.entries(FATES).flatMap(([fate, words]) =>
    copies(spans.filter(({ activity }) => activity === fate)).map(([time, cores]) => {
      const named = cores.slice(0, 3).map((lane) => lanes[lane].name);
      const more = cores.length > 3 ? ` and ${cores.length - 3} more` : "";
      return /** @type {[string, string]} */ ([words, `${named.join(", ")}${more}, ${time}`]);
    }),
  );
  const placings = decisions[task].map(({ time_s, reason, lane, facts: known }) =>
    facts([
      [`${title(reason)} at ${duration(time_s)} chose`, lanes[lane].name],
      ...known.map(describeFact),
    ]),
  );
  return [facts(runs), html("p", {}, changes.join(" → ")), ...placings];
}
