// What state a task of a workflow is in, and whether it was the one that failed.

/** @typedef {import("../../pkg/gridsched.js").TaskGraph["history"][number]} Changes */

/** A task that only waited for a host that died has not failed. @param {Changes} changes */
function withoutDisplacements(changes) {
  return changes.filter(
    ({ state, cause }, at) =>
      state !== "error" || cause !== "physical" || changes[at - 1]?.state === "running",
  );
}

/**
 * An error is over in an instant, so a task counts as failed until it runs again.
 * @param {Changes} changes
 * @param {number} seconds
 */
export function stateAt(changes, seconds) {
  const past = withoutDisplacements(changes).filter(({ time_s }) => time_s <= seconds);
  const states = past.map(({ state }) => state);
  return states.at(-2) === "error" && states.at(-1) === "submitted"
    ? "error"
    : (states.at(-1) ?? "submitted");
}

/**
 * The tasks that met an error or lost a copy. One that only ran again, because its output was lost
 * after it had finished, is not among them.
 * @param {Changes[]} history
 * @param {Set<number>} lost The tasks that lost any work.
 */
export function failedTasks(history, lost) {
  return [...history.keys()].filter((task) => {
    const changes = withoutDisplacements(history[task]);
    const wasRewound = changes.some(({ cause }) => cause === "rewound");
    return changes.some(({ state }) => state === "error") || (lost.has(task) && !wasRewound);
  });
}
