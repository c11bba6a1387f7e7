// A logged run and its replay on one time axis, with its tasks to find by name.

import { button, facts, fill, html, legendEntry } from "../dom.js";
import { describeFact, duration } from "../format.js";
import { TYPE_INKS } from "../sim/bars.js";
import { chartFigure } from "./chart.js";
import { Gantt } from "./gantt.js";
import { shortNames, typeColour } from "./log-tables.js";
import { plainTable } from "./parts.js";
import { Viewport } from "./viewport.js";

/** @import { Advice } from "../../pkg/gridsched.js" */
/** @import { Span } from "../sim/trace-calls.js" */
/** @import { Traced } from "./timeline.js" */

const MOST_LISTED = 8;
/** What the activities that are not work mean in a log. @type {Record<string, string | undefined>} */
const MEANINGS = { waiting: "Waiting to start", lost: "Failed", cancelled: "Stopped" };

/** @param {Traced[]} traces */
function legend(traces) {
  const names = shortNames(traces[0].trace.types).slice(0, TYPE_INKS.length);
  if (traces[0].trace.types.length > TYPE_INKS.length) names[names.length - 1] = "Other types";
  const activities = new Set(traces.flatMap(({ trace }) => trace.activities));
  return html(
    "div",
    { class: "legend" },
    ...names.map((name, at) => legendEntry(typeColour(at), name)),
    ...[...activities].flatMap((it) =>
      MEANINGS[it] ? legendEntry(`var(--${it})`, MEANINGS[it]) : [],
    ),
  );
}

/** @param {Advice["replay"]} replay */
function trust(replay) {
  const error = replay?.error;
  const off = error == null ? "" : ` Its length is off by ${Math.abs(100 * error).toFixed(1)}%.`;
  return replay?.trusted
    ? html("p", { class: "muted" }, `This replay is trusted.${off}`)
    : html("p", { class: "notice error" }, `This replay is not trusted.${off}`);
}

export class RunView {
  element = html("div", { class: "stack" });
  #viewport = new Viewport();
  #search = html("input", { spellcheck: "false", placeholder: "part of a name" });
  #found = html("div");
  #selection = html("div", { class: "selection", "aria-live": "polite" });
  /** @type {Map<Traced, Gantt>} */
  #gantts = new Map();
  /** Ends with the charts on show. */
  #life = new AbortController();
  #onError;

  /** @param {(error: unknown) => void} onError */
  constructor(onError) {
    this.#onError = onError;
    const draw = () => this.#gantts.forEach((gantt) => gantt.draw());
    this.#viewport.addEventListener("change", draw);
    new ResizeObserver(draw).observe(this.element);
    addEventListener("themechange", draw);
    this.#search.oninput = () => this.#list().catch(onError);
  }

  clear() {
    this.#life.abort();
    this.#gantts = new Map();
    this.#search.value = "";
    for (const part of [this.element, this.#selection, this.#found]) fill(part);
  }

  /** @param {Traced[]} traces The recorded run is number 0, and its replay 1. @param {Advice["replay"]} replay */
  async show(traces, replay) {
    if (!traces.length) return;
    const { signal } = (this.#life = new AbortController());
    const timeline = this.#viewport;
    timeline.fit(traces.map(({ trace }) => trace));
    timeline.reset();
    for (const traced of traces) {
      /** @param {Span | undefined} span */
      const select = (span) => this.#select(traced, span).catch(this.#onError);
      this.#gantts.set(traced, new Gantt(traced, timeline, select, this.#onError));
    }
    const [recorded, replayed] = [0, 1].map((at) => traces.find(({ policy }) => policy === at));
    const charts = (recorded?.trace.charts ?? []).map((chart) =>
      chartFigure(chart, chart.title, signal, { timeline }),
    );
    fill(
      this.element,
      html(
        "h3",
        {},
        recorded ? "The run" : "This log has no start times, so only its replay is drawn",
      ),
      html(
        "div",
        { class: "row wrap" },
        legend(traces),
        button("+", () => timeline.zoomTime(0.5), { "aria-label": "Zoom in on the run" }),
        button("−", () => timeline.zoomTime(2), { "aria-label": "Zoom out of the run" }),
        button("Fit", () => timeline.reset(), { "aria-label": "Fit the run" }),
      ),
      recorded && this.#gantts.get(recorded)?.element,
      html("div", { class: "charts" }, ...charts),
      replayed && this.#gantts.get(replayed)?.element,
      // With no recorded starts, there is little for a replay to agree with.
      replayed && (recorded || !replay?.trusted) && trust(replay),
      html(
        "div",
        { class: "ask" },
        html("h3", {}, "The longest tasks"),
        html("label", {}, "Find a task", this.#search),
      ),
      this.#found,
      this.#selection,
    );
    await Promise.all([this.#list(), ...[...this.#gantts.values()].map((gantt) => gantt.draw())]);
  }

  async #list() {
    const [[traced], part] = [this.#gantts.keys(), this.#search.value.trim()];
    const spans = await traced.session.call("longest", traced.policy, part, MOST_LISTED);
    if (part !== this.#search.value.trim()) return;
    const rows = spans.map((span) => {
      const choose = () => this.#select(traced, span).catch(this.#onError);
      const name = button(span.label, choose, { class: "quiet task" });
      const times = [span.end_s - span.start_s, span.start_s].map(duration);
      return { cells: [name, ...times, MEANINGS[span.activity] ?? "Done"] };
    });
    const table = plainTable(
      "Longest tasks",
      ["Task", "Start to end", traced.policy ? "Replayed at" : "Started at", "Outcome"],
      rows,
    );
    fill(
      this.#found,
      rows.length ? table : html("p", { class: "muted" }, "No task has that name."),
    );
  }

  /**
   * Marks an attempt in every chart. Names can repeat, so it is told by its number in the log.
   * @param {Traced} chosen
   * @param {Span | undefined} span
   */
  async #select(chosen, span) {
    const numberOf = (/** @type {Span} */ { facts }) => facts.find(([it]) => it === "entry")?.[1];
    /** @type {[string, string][]} */
    const places = [];
    for (const [traced, gantt] of this.#gantts) {
      const all = span ? await traced.session.call("spansOf", traced.policy, span.label) : [];
      const same = all.find(
        (it) => it.activity !== "waiting" && span && numberOf(it) === numberOf(span),
      );
      gantt.mark(same);
      if (!same) continue;
      const times = `${duration(same.start_s)} to ${duration(same.end_s)}`;
      places.push([`${traced.policy ? "Replayed" : "Recorded"}`, times]);
    }
    if (!span) return void fill(this.#selection);
    const clear = () => this.#select(chosen, undefined);
    const known = span.facts.filter(([name]) => name !== "entry" && name !== "type");
    fill(
      this.#selection,
      html(
        "div",
        { class: "row" },
        html("b", {}, span.label),
        button("×", clear, { class: "quiet", "aria-label": "Clear the selection" }),
      ),
      facts([...places, ...known.map(describeFact)]),
    );
  }
}
