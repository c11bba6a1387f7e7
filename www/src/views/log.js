// A real run beside its replay, the error between them, and the advice.

import { button, facts, fill, html, legendEntry, withCode } from "../dom.js";
import { duration, number, title } from "../format.js";
import { warning } from "../notice.js";
import { Stopped } from "../sim/engine.js";
import { takeEngine } from "../sim/session.js";
import { AdviceView } from "./advice.js";
import { Gantt } from "./gantt.js";
import { plainTable, prose, waiting } from "./parts.js";
import { Viewport } from "./viewport.js";

/** @import { Fit, Reading, Run } from "../../pkg/gridsched.js" */
/** @import { Project } from "../keep/project.js" */
/** @import { Engine } from "../sim/engine.js" */

/** @param {number | null} seconds */
const time = (seconds) => (seconds === null ? "unknown" : duration(seconds));

/** @param {Run} run */
function errorOf({ error }) {
  return error === null
    ? "unknown"
    : `${error < 0 ? "−" : "+"}${Math.abs(100 * error).toFixed(1)}%`;
}

/** @param {Run[]} runs The first is the fitted one. */
function errors([first, ...checked]) {
  const heads = ["Tasks", "Workers", "Recorded", "Simulated", "Error"];
  /** @param {Run} run */
  const cells = (run) => [
    ...[run.tasks, run.workers].map((count) => number(count)),
    ...[run.recorded_s, run.simulated_s].map(time),
    errorOf(run),
  ];
  const rows = checked.map((run) => ({ cells: [run.file, ...cells(run)] }));
  return [
    facts(cells(first).map((cell, at) => [heads[at], cell])),
    rows.length > 0 && plainTable("Checked runs", ["Predicted, not fitted", ...heads], rows),
  ];
}

/** @param {Fit} fit */
function limits({ runs, undetermined }) {
  const unchecked = "The error on other runs: open two logs at once, and the second is predicted.";
  const items = [...undetermined, ...(runs.length > 1 ? [] : [unchecked])];
  return html(
    "details",
    {},
    html("summary", {}, "What the log cannot determine"),
    html("ul", {}, ...items.map((text) => html("li", {}, ...withCode(text)))),
  );
}

export class LogView {
  #advice = new AdviceView();
  #replay = html("div", { class: "stack" });
  #viewport = new Viewport();
  /** @type {Gantt[]} */
  #gantts = [];
  /** It holds the traces. @type {Engine | undefined} */
  #engine;
  /** All that the view on show was made from. @type {unknown[]} */
  #inputs = [];
  #parent;
  #onReading;

  /** @param {HTMLElement} parent @param {(reading: Reading) => void} onReading */
  constructor(parent, onReading) {
    this.#parent = parent;
    this.#onReading = onReading;
    const draw = () => this.#gantts.forEach((gantt) => gantt.draw());
    this.#viewport.addEventListener("change", draw);
    new ResizeObserver(draw).observe(this.#replay);
    addEventListener("themechange", draw);
    fill(parent, this.#advice.opening, this.#replay, this.#advice.details);
  }

  /** Edits of the fitted scenario change nothing here. @param {Project} project */
  show({ logs = [], reading = {}, files }) {
    const used = files.filter(([name]) => logs.includes(name) || name === reading.dag);
    const inputs = [JSON.stringify([logs, reading]), ...used.flat()];
    if (inputs.length === this.#inputs.length && inputs.every((it, at) => it === this.#inputs[at]))
      return;
    this.#inputs = inputs;
    this.#parent.hidden = !logs.length;
    this.#stop();
    if (logs.length) this.#fit(logs, reading, used);
  }

  #stop() {
    this.#engine?.stop();
    this.#advice.clear();
    this.#gantts = [];
    fill(this.#replay);
  }

  /** @param {string[]} logs @param {Reading} reading @param {Project["files"]} files */
  async #fit(logs, reading, files) {
    const [log, ...check] = logs;
    const engine = (this.#engine = takeEngine());
    fill(this.#replay, waiting(`Replaying ${log}…`));
    try {
      const question = { logs: [log], check, ...reading };
      const { fit, sizes, drawn } = await engine.call("replay", question, files);
      const charts = await this.#charts(engine, drawn);
      /** @param {number} workers */
      const refit = (workers) => this.#onReading({ ...reading, workers });
      fill(
        this.#replay,
        html("h3", {}, `${log}, as recorded and as simulated`),
        ...errors(fit.runs),
        !drawn.includes(0) && undated(fit.runs[0].workers, refit),
        ...charts,
        prose(fit.findings),
        ...fit.warnings.map((text) => html("p", { class: "help" }, ...withCode(text))),
        limits(fit),
      );
      this.#advice.show({ input: log, ...reading }, files, sizes, fit.warnings);
      await Promise.all(this.#gantts.map((gantt) => gantt.draw()));
    } catch (error) {
      this.#fail(error);
    }
  }

  /** @param {unknown} error */
  #fail(error) {
    if (error instanceof Stopped) return;
    this.#inputs = [];
    fill(this.#replay, warning(error instanceof Error ? error.message : String(error)));
  }

  /** @param {Engine} session @param {number[]} drawn */
  async #charts(session, drawn) {
    const traces = await Promise.all(drawn.map((policy) => session.call("trace", policy)));
    const view = this.#viewport;
    view.fit(traces);
    view.reset();
    this.#gantts = traces.map((trace, at) => {
      /** @type {Gantt} */
      const gantt = new Gantt(
        { session, policy: drawn[at], trace },
        view,
        (span) => gantt.mark(span),
        (error) => this.#fail(error),
      );
      return gantt;
    });
    const activities = [...new Set(traces.flatMap((trace) => trace.activities))];
    const keys = activities.map((name) => legendEntry(`var(--${name})`, title(name)));
    const bar = html(
      "div",
      { class: "row wrap" },
      html("div", { class: "legend" }, ...keys),
      button("+", () => view.zoomTime(0.5), { "aria-label": "Zoom in on the replay" }),
      button("−", () => view.zoomTime(2), { "aria-label": "Zoom out of the replay" }),
      button("Fit", () => view.reset(), { "aria-label": "Fit the replay" }),
    );
    return [bar, ...this.#gantts.map(({ element }) => element)];
  }
}

/**
 * Without start times, a log may not show how many workers it had, so the user can say.
 * @param {number} workers
 * @param {(workers: number) => unknown} onChange
 */
function undated(workers, onChange) {
  const box = html("input", { type: "number", min: 1, max: 1e6, required: true, value: workers });
  /** @param {SubmitEvent} event */
  const onsubmit = (event) => (event.preventDefault(), onChange(box.valueAsNumber));
  return html(
    "form",
    { class: "ask", onsubmit },
    html("p", { class: "muted" }, "This log has no start times, so only its replay is drawn."),
    html("label", {}, "Workers", box),
    html("button", {}, "Replay"),
  );
}
