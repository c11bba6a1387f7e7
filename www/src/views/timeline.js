// The first run of the chosen policies, on one time axis: Gantt charts, the selected span, values
// over time and a workflow's graph.

import { button, facts, fill, html, legendEntry } from "../dom.js";
import { describeFact, duration, title } from "../format.js";
import { Gantt } from "./gantt.js";
import { GraphView } from "./graph.js";
import { OverTime } from "./over-time.js";
import { Viewport } from "./viewport.js";

/** @import { Report } from "../../pkg/gridsched.js" */
/** @import { Span } from "../sim/trace-calls.js" */
/** @import { Session } from "../sim/session.js" */
/** @typedef {ReturnType<import("../sim/calls.js").Calls["trace"]>} TraceView */
/** @typedef {{ session: Pick<Session, "call">, policy: number, trace: TraceView }} Traced */

const SHOWN_AT_FIRST = 3;
/** With more bars than this in a lane, the chart is an even shade, and a close-up follows it. */
const DENSE_BARS = 10_000;
const CLOSE_UP_BARS = 30;
const HELP =
  "Two blues tell neighbouring bars apart, and a faded stretch is partly idle. " +
  "Click a bar to see what the policy knew. Drag to pan. Ctrl+wheel zooms time, Shift+wheel lanes. " +
  "Keys: arrows select, Shift+arrows pan, + and − zoom, 0 resets.";

export class Timeline {
  #viewport = new Viewport();
  #chips = html("div", { class: "row wrap", role: "group", "aria-label": "Policies to draw" });
  #legend = html("div", { class: "legend" });
  #stack = html("div", { class: "stack" });
  #selection = html("div", { id: "selection", class: "selection", "aria-live": "polite" });
  #graph = html("section", { class: "stack", "aria-label": "Workflow graph", hidden: true });
  /** @type {GraphView | undefined} */
  #graphView;
  #overTime = new OverTime(this.#viewport);
  /** @type {Map<Traced, Gantt>} */
  #gantts = new Map();
  /** @type {Gantt | undefined} */
  #closeUp;
  /** The labels of the policies on show. @type {Set<string>} */
  #chosen = new Set();
  /** Ends with the charts on show. */
  #life = new AbortController();
  #renders = 0;
  /** @type {Session | undefined} */
  #session;
  #parent;
  #onError;

  /** @param {HTMLElement} parent @param {(error: unknown) => void} onError */
  constructor(parent, onError) {
    this.#parent = parent;
    this.#onError = onError;
    const view = this.#viewport;
    const draw = () => [...this.#gantts.values(), this.#closeUp].forEach((gantt) => gantt?.draw());
    view.addEventListener("change", draw);
    new ResizeObserver(draw).observe(this.#stack);
    addEventListener("themechange", draw);
    const zoom = html(
      "div",
      { class: "row wrap" },
      html("span", { class: "muted" }, "Time"),
      button("+", () => view.zoomTime(0.5), { "aria-label": "Zoom in on time" }),
      button("−", () => view.zoomTime(2), { "aria-label": "Zoom out of time" }),
      html("span", { class: "muted" }, "Lanes"),
      button("+", () => view.zoomLanes(0.5, 0), { "aria-label": "Zoom in on lanes" }),
      button("−", () => view.zoomLanes(2, 0), { "aria-label": "Zoom out of lanes" }),
      button("Fit", () => view.reset()),
    );
    const help = html("p", { class: "help", id: "gantt-help" }, HELP);
    fill(
      parent,
      html("div", { class: "row wrap" }, html("h3", {}, "The first run of"), this.#chips),
      html("div", { class: "row wrap" }, this.#legend, zoom),
      html("div", { class: "stack" }, this.#stack, help, this.#selection),
      this.#graph,
      this.#overTime.element,
    );
  }

  /**
   * Takes over `session`. The charts on show stay until the new ones are ready.
   * @param {Session} session
   * @param {Report} report
   */
  async show(session, { results, comparison }) {
    const labels = results.map(({ label }) => label);
    const same = session.project.id === this.#session?.project.id;
    const kept = labels.filter((label) => same && this.#chosen.has(label));
    const firstChoices = new Set([comparison?.best ?? labels[0], ...labels]);
    const chosen = new Set(kept.length ? kept : [...firstChoices].slice(0, SHOWN_AT_FIRST));
    const traces = await this.#trace(session, labels, chosen);
    this.#session?.close();
    [this.#session, this.#chosen, this.#gantts] = [session, chosen, new Map()];
    if (!same) this.#viewport.reset();

    /** @param {string} label */
    const toggle = (label) => {
      if (!chosen.delete(label)) chosen.add(label);
      const render = ++this.#renders;
      this.#trace(session, labels, chosen)
        .then((traces) => (render === this.#renders ? this.#render(traces) : undefined))
        .catch(this.#onError);
    };
    const chips = labels.map((label) => {
      const attributes = { checked: chosen.has(label), onchange: () => toggle(label) };
      const box = html("input", { type: "checkbox", ...attributes });
      return html("label", { class: "chip" }, box, label);
    });
    fill(this.#chips, ...chips);
    await this.#render(traces);
  }

  /**
   * @param {Session} session
   * @param {string[]} labels
   * @param {Set<string>} chosen
   * @returns {Promise<Traced[]>}
   */
  async #trace(session, labels, chosen) {
    const policies = [...labels.keys()].filter((policy) => chosen.has(labels[policy]));
    await session.call("keepTraces", policies);
    const trace = (/** @type {number} */ policy) => session.call("trace", policy);
    return Promise.all(
      policies.map(async (policy) => ({ session, policy, trace: await trace(policy) })),
    );
  }

  /** @param {Traced[]} traces */
  async #render(traces) {
    this.#life.abort();
    const { signal } = (this.#life = new AbortController());
    this.#viewport.fit(traces.map(({ trace }) => trace));
    const activities = new Set(traces.flatMap(({ trace }) => trace.activities));
    fill(
      this.#legend,
      ...[...activities].map((name) => legendEntry(`var(--${name})`, title(name))),
    );

    this.#gantts = new Map();
    for (const traced of traces.filter(({ trace }) => trace.lanes.length)) {
      const select = (/** @type {Span | undefined} */ span) => this.#select(traced, span);
      this.#gantts.set(traced, new Gantt(traced, this.#viewport, select, this.#onError));
    }
    const dense = traces.find(({ trace }) => trace.spans > DENSE_BARS * trace.lanes.length);
    this.#closeUp = dense && this.#closeUpOf(dense);
    const gantts = [...this.#gantts.values(), ...(this.#closeUp ? [this.#closeUp] : [])];
    fill(this.#selection);
    fill(this.#stack, ...gantts.map(({ element }) => element));
    this.#overTime.show(traces, signal);
    this.#parent.hidden = false;
    await Promise.all([...gantts.map((gantt) => gantt.draw()), this.#showGraph(traces)]);
  }

  /** The beginning of the run, with a time axis of its own. @param {Traced} traced */
  #closeUpOf(traced) {
    const { trace } = traced;
    const view = new Viewport();
    view.fit([trace]);
    view.zoomTime((CLOSE_UP_BARS * trace.lanes.length) / trace.spans, 0);
    const close = { ...traced, trace: { ...trace, label: `${trace.label}, close up` } };
    const gantt = new Gantt(close, view, (span) => this.#select(traced, span), this.#onError);
    view.addEventListener("change", () => gantt.draw());
    return gantt;
  }

  /** @param {Traced[]} traces */
  async #showGraph(traces) {
    const graphs = traces.filter(({ trace }) => trace.tasks > 0);
    this.#graph.hidden = !graphs.length;
    if (!graphs.length) return;
    this.#graphView ??= new GraphView(this.#graph, this.#describe.bind(this), this.#onError);
    await this.#graphView.show(graphs);
  }

  /** A bar was chosen, and the graph follows. @param {Traced} traced @param {Span | undefined} span */
  #select(traced, span) {
    this.#describe(traced, span);
    if (!this.#graph.hidden) this.#graphView?.choose(traced, span?.label).catch(this.#onError);
  }

  /** @param {Traced} traced @param {Span | undefined} span */
  #describe(traced, span) {
    for (const [other, gantt] of this.#gantts) gantt.mark(other === traced ? span : undefined);
    if (!span) return void fill(this.#selection);
    const { trace } = traced;
    const clear = () => this.#select(traced, undefined);
    fill(
      this.#selection,
      html(
        "div",
        { class: "row" },
        html("b", {}, `${span.label || title(span.activity)} under ${trace.label}`),
        button("×", clear, { class: "quiet", "aria-label": "Clear the selection" }),
      ),
      facts([
        [title(span.activity) + " on", trace.lanes[span.lane].name],
        ["From", duration(span.start_s)],
        ["For", duration(span.end_s - span.start_s)],
        ...span.facts.map(describeFact),
      ]),
    );
  }
}
