// Runs the latest project, and shows its progress, its fault or its result.

import { button, byId, fill, html, withCode } from "./dom.js";
import { Glance } from "./edit/glance.js";
import { duration, quantity } from "./format.js";
import { Refused, Stopped } from "./sim/engine.js";
import { SCENARIO_FILE } from "./keep/project.js";
import { Offline } from "./network.js";
import { Session } from "./sim/session.js";
import { hasArrived, simulator } from "./sim/simulator.js";
import { Calculator } from "./views/calculator.js";
import { Comparison } from "./views/comparison.js";
import { Timeline } from "./views/timeline.js";

/** @import { Diagnostic, Report } from "../pkg/gridsched.js" */
/** @import { Mark } from "./edit/faults.js" */
/** @import { Project } from "./keep/project.js" */
/** @typedef {{ project: Project, json: string, report: Report }} Result */
/**
 * @typedef {object} Hooks
 * @property {(fault: Diagnostic | undefined) => Mark | undefined} onFault Hears of faults in the
 *   scenario's text, and tells where the form shows one.
 * @property {(place: NonNullable<Diagnostic["place"]>) => void} goTo
 */

/** A run this young may finish before the next starts, so that results follow a moving slider. */
const GRACE_MS = 700;
/** Files smaller than this are read too soon to mention. */
const LARGE_BYTES = 1e6;

export class Runner {
  /** @type {Result | undefined} */
  result;
  /** @type {Project | undefined} */
  #wanted;
  /** @type {{ session: Session, startedAt: number } | undefined} */
  #active;
  /** @type {Calculator | undefined} */
  #calculator;
  /** The project whose timeline is on show. @type {Project | undefined} */
  #traced;
  #timer = 0;
  #waitsForActive = false;
  #comparison = new Comparison(byId("comparison"));
  #timeline = new Timeline(byId("timeline"), (error) => this.#showFault(error));
  /** @type {HTMLProgressElement} */
  #progress = byId("progress");
  #glance = new Glance();
  #clock = 0;
  #hooks;

  /** @param {Hooks} hooks */
  constructor(hooks) {
    this.#hooks = hooks;
    byId("run").onclick = () => (this.#active ? this.#cancel() : this.#start());
    addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
      if (key === "Enter" && (ctrlKey || metaKey)) this.#start();
    });
    addEventListener("online", () => hasArrived || this.#start());
  }

  /**
   * Shows that the page is opening `files` until `work` is done.
   * @template T
   * @param {{ name: string }[]} files
   * @param {Promise<T>} work
   */
  async whileOpening(files, work) {
    const earlier = this.#active ? undefined : byId("status").textContent;
    this.#showProgress(`Opening ${files.length === 1 ? files[0].name : `${files.length} files`}…`);
    try {
      return await work;
    } finally {
      if (!this.#active) this.#hideProgress(earlier ?? "");
    }
  }

  /** @param {Project} project @param {number} delayMs */
  request(project, delayMs) {
    this.#wanted = project;
    byId("results").ariaBusy = "true";
    this.#markStale();
    const grace = this.#active ? this.#active.startedAt + GRACE_MS - performance.now() : 0;
    this.#waitsForActive = delayMs === 0;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#start(), Math.max(delayMs, grace));
  }

  /** No scenario is on show, so none is run. */
  rest() {
    this.#wanted = undefined;
    this.#showFault(undefined);
    this.#cancel("");
  }

  #cancel(status = "Cancelled.") {
    clearTimeout(this.#timer);
    this.#active?.session.close();
    this.#finish(status, true);
  }

  async #start() {
    const project = this.#wanted;
    if (!project) return;
    clearTimeout(this.#timer);
    this.#waitsForActive = false;
    this.#active?.session.close();
    const session = new Session(project);
    const run = (this.#active = { session, startedAt: performance.now() });
    this.#showBusy();
    try {
      const status = await this.#run(run.session);
      if (this.#active === run) this.#finish(status);
    } catch (error) {
      run.session.close();
      if (this.#active !== run) return;
      // A fault's place is in the text that was run, which may have changed since.
      if (project === this.#wanted) this.#showFault(error);
      const isStale = this.result && this.result.project !== project;
      this.#finish(isStale ? "The results below are out of date." : "");
    }
    if (this.#waitsForActive && !this.#active) this.#start();
  }

  /** @param {Session} session */
  async #run(session) {
    if (!hasArrived) {
      this.#showFault(undefined);
      this.#say(session, "Downloading the simulator…");
      await simulator();
    }
    const startedAt = performance.now();
    const bytes = session.project.files.reduce((sum, [, text]) => sum + text.length, 0);
    if (bytes > LARGE_BYTES) this.#say(session, `Reading ${quantity("bytes", bytes)} of files…`);
    session.onProgress = (done) => (this.#progress.value = done);
    await session.call("ready");
    this.#showFault(undefined);
    this.#say(session, "Running…");
    const json = await session.call("run");
    performance.clearMeasures("run");
    const seconds = performance.measure("run", { start: startedAt }).duration / 1000;
    /** @type {Report} */
    const report = JSON.parse(json);
    this.result = { project: session.project, json, report };
    this.#comparison.show(report);
    this.#glance.show(report);
    this.#markStale();

    this.#showCalculator(session.project, await session.call("solverInputs"));
    this.#progress.removeAttribute("value");
    await this.#timeline.show(session, report);
    this.#traced = session.project;
    const runs = report.results.reduce((sum, result) => sum + result.runs, 0);
    return `${runs.toLocaleString("en")} ${runs === 1 ? "run" : "runs"} in ${duration(Number(seconds.toPrecision(2)))}.`;
  }

  /** @param {Project} project @param {import("./views/calculator.js").Inputs | null} inputs */
  #showCalculator(project, inputs) {
    const parent = byId("calculator");
    parent.hidden = !inputs;
    if (inputs) (this.#calculator ??= new Calculator(parent)).show(project, inputs);
  }

  #showBusy() {
    byId("results").ariaBusy = "true";
    byId("run").textContent = "Cancel";
    this.#showProgress("Running…");
  }

  /** @param {Session} session @param {string} status */
  #say(session, status) {
    if (this.#active?.session === session) byId("status").textContent = status;
  }

  /** One long run, or the reading of one file, has no fraction to show, but it has a clock. @param {string} status */
  #showProgress(status) {
    this.#hideProgress(status);
    this.#progress.removeAttribute("value");
    this.#progress.hidden = false;
    const startedAt = performance.now();
    const tick = () => {
      byId("clock").textContent = `${Math.round((performance.now() - startedAt) / 1000)} s`;
    };
    this.#clock = setInterval(tick, 1000);
  }

  /** @param {string} status */
  #hideProgress(status) {
    clearInterval(this.#clock);
    byId("clock").textContent = "";
    byId("status").textContent = status;
    this.#progress.hidden = true;
  }

  /** @param {string} status @param {boolean} wasCancelled */
  #finish(status, wasCancelled = false) {
    const isLatest = this.#active?.session.project === this.#wanted;
    if (isLatest || wasCancelled) byId("results").ariaBusy = "false";
    this.#active = undefined;
    byId("run").textContent = "Run";
    this.#hideProgress(status);
    this.#markStale();
  }

  /** Marks what is on show from another version of the scenario. */
  #markStale() {
    const isStale = this.result !== undefined && this.result.project !== this.#wanted;
    for (const id of ["comparison", "calculator"]) byId(id).toggleAttribute("data-stale", isStale);
    byId("timeline").toggleAttribute("data-stale", this.#traced !== this.#wanted);
    this.#glance.markStale(isStale);
  }

  /** @param {unknown} error Nothing clears the message. */
  #showFault(error) {
    if (error instanceof Stopped) return;
    const fault = error instanceof Refused ? error.fault : undefined;
    const place = fault?.place;
    const inText = place?.file === SCENARIO_FILE;
    const mark = this.#hooks.onFault(inText ? fault : undefined);
    if (!(error instanceof Error)) return void fill(byId("fault"));
    const line = place && (inText ? `Line ${place.line}` : `${place.file}, line ${place.line}`);
    const where = mark?.where ?? line;
    const notice = html(
      "div",
      { class: "notice error" },
      html(
        "p",
        {},
        where && html("b", {}, `${where}: `),
        ...withCode(mark?.message ?? error.message),
      ),
      inText &&
        button("Show", () =>
          mark && !byId("form").hidden ? mark.reveal() : this.#hooks.goTo(place),
        ),
      error instanceof Offline && button("Retry", () => this.#start()),
    );
    fill(byId("fault"), notice);
  }
}
