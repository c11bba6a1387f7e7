// A workflow's graph, with each task coloured by its state at the time that a scrubber sets.

import { button, download, fill, html, legendEntry } from "../dom.js";
import { duration, number } from "../format.js";
import { drawGraph, standalone } from "./graph-picture.js";
import { stateAt } from "./graph-states.js";
import { story } from "./graph-story.js";

/** @import { TaskGraph } from "../../pkg/gridsched.js" */
/** @import { Span } from "../sim/trace-calls.js" */
/** @import { Traced } from "./timeline.js" */

const MOST_TASKS = 5000;
const SCRUBBER_STEPS = 500;
/** Each state's name here, and its custom property. */
const STATES = {
  submitted: ["Waiting", "down"],
  running: ["Running", "transfer"],
  error: ["Failed", "lost"],
  finished: ["Done", "compute"],
};

export class GraphView {
  #policy = html("select", { "aria-label": "Policy in the graph" });
  #task = html("select", { "aria-label": "Task to explain" });
  #scrubber = html("input", {
    type: "range",
    max: SCRUBBER_STEPS,
    value: SCRUBBER_STEPS / 2,
    "aria-label": "Time in the graph",
  });
  #clock = html("output");
  #legend = html("div", { class: "legend" });
  #frame = html("div", {
    class: "graph scroller",
    tabindex: 0,
    role: "group",
    "aria-label": "Graph",
  });
  #story = html("div", { class: "stack", "aria-live": "polite" });
  /** @type {Traced[]} */
  #traces = [];
  /** @type {{ graph: TaskGraph & { failed: number[] }, traced: Traced } & ReturnType<typeof drawGraph> | undefined} */
  #shown;
  #onChoose;
  #onError;

  /**
   * @param {HTMLElement} parent
   * @param {(traced: Traced, span: Span | undefined) => void} onChoose Hears of a chosen task's work.
   * @param {(error: unknown) => void} onError
   */
  constructor(parent, onChoose, onError) {
    this.#onChoose = onChoose;
    this.#onError = onError;
    this.#policy.onchange = () => this.#load().catch(onError);
    this.#task.onchange = () => this.#pick(this.#task.selectedIndex - 1);
    this.#scrubber.oninput = () => this.#scrub();
    const save = () => this.#shown && download("graph.svg", standalone(this.#shown.picture));
    fill(
      parent,
      html(
        "div",
        { class: "row wrap" },
        html("h3", {}, "The graph under"),
        this.#policy,
        this.#legend,
        button("SVG", save, { class: "quiet", "aria-label": "Save the graph as SVG" }),
      ),
      html("div", { class: "row scrubber" }, this.#scrubber, this.#clock),
      this.#frame,
      html("div", { class: "row" }, this.#task),
      this.#story,
    );
  }

  /**
   * Stays with the policy on show, or else begins with one that met a failure.
   * @param {Traced[]} traces
   */
  show(traces) {
    const labels = traces.map(({ trace }) => trace.label);
    const troubled = traces.find(({ trace }) => trace.activities.includes("lost")) ?? traces[0];
    const chosen = labels.includes(this.#policy.value) ? this.#policy.value : troubled.trace.label;
    const options = labels.map((value) =>
      html("option", { value, selected: value === chosen }, value),
    );
    fill(this.#policy, ...options);
    this.#traces = traces;
    return this.#load();
  }

  /**
   * Turns to a policy, and explains the task with this name, if there is one.
   * @param {Traced} traced
   * @param {string | undefined} name
   */
  async choose(traced, name) {
    if (name !== undefined && traced !== this.#shown?.traced && this.#traces.includes(traced)) {
      this.#policy.selectedIndex = this.#traces.indexOf(traced);
      await this.#load();
    }
    await this.#explain(this.#shown?.graph.tasks.findIndex((task) => task === name) ?? -1);
  }

  async #load() {
    const traced = this.#traces[this.#policy.selectedIndex];
    const fits = traced.trace.tasks <= MOST_TASKS;
    const graph = fits && (await traced.session.call("graph", traced.policy));
    this.#shown = undefined;
    this.#task.hidden = this.#scrubber.hidden = !graph;
    for (const part of [this.#story, this.#legend, this.#clock]) fill(part);
    if (!graph) {
      const text = `The graph is drawn for workflows of up to ${number(MOST_TASKS)} tasks.`;
      return void fill(this.#frame, html("p", { class: "muted" }, text));
    }
    const { picture, nodes } = drawGraph(graph, this.#frame.clientWidth - 24);
    this.#shown = { graph, traced, picture, nodes };
    const names = ["Choose or click a task to see what the planner knew", ...graph.tasks];
    fill(this.#task, ...names.map((name) => html("option", {}, name)));
    nodes.forEach((node, task) => (node.onclick = () => this.#pick(task)));
    fill(this.#frame, picture);
    this.#scrub();
  }

  #scrub() {
    if (!this.#shown) return;
    const { graph, nodes } = this.#shown;
    const end = Math.max(...this.#traces.map(({ trace }) => trace.end_s));
    const seconds = (this.#scrubber.valueAsNumber / SCRUBBER_STEPS) * end;
    // A task counts as finished once the monitor has heard of it, which may be after its span.
    const states = graph.history.map((all) => stateAt(all, seconds === end ? Infinity : seconds));
    states.forEach((state, task) => (nodes[task].style.fill = `var(--${STATES[state][1]})`));
    this.#clock.textContent = this.#scrubber.ariaValueText = duration(seconds);
    const counts = Object.entries(STATES).map(([state, [name, property]]) =>
      legendEntry(`var(--${property})`, `${name} ${states.filter((s) => s === state).length}`),
    );
    const marks = [
      "━ Critical path at mean times (another chain may end this run)",
      `◆ Rescheduled ${graph.rescheduled.length}`,
    ];
    const ring = html("i", { class: "swatch ring" });
    const failed = html("span", { class: "key" }, ring, `Met a failure ${graph.failed.length}`);
    fill(
      this.#legend,
      ...counts,
      failed,
      ...marks.map((text) => html("span", { class: "key" }, text)),
    );
  }

  /** The user chose a task here. @param {number} task */
  #pick(task) {
    const traced = this.#traces[this.#policy.selectedIndex];
    this.#explain(task)
      .then((spans) => spans.findLast(({ activity }) => activity === "compute") ?? spans.at(-1))
      .then((span) => this.#onChoose(traced, span), this.#onError);
  }

  /** Returns the task's spans. @param {number} task -1 for none. */
  async #explain(task) {
    if (!this.#shown) return [];
    const { graph, traced, nodes } = this.#shown;
    const { session, policy, trace } = traced;
    const spans = task < 0 ? [] : await session.call("spansOf", policy, graph.tasks[task]);
    this.#task.selectedIndex = task + 1;
    nodes.forEach((node, other) => node.classList.toggle("chosen", other === task));
    fill(this.#story, ...(task < 0 ? [] : story(graph, task, spans, trace.lanes)));
    return spans;
  }
}
