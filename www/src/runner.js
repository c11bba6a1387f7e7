// Runs the latest project, and shows its progress, its fault or its result.

import { button, byId, fill, html } from "./dom.js";
import { duration } from "./format.js";
import { Refused, Stopped } from "./sim/engine.js";
import { SCENARIO_FILE } from "./keep/project.js";
import { notifyError } from "./notice.js";
import { Session } from "./sim/session.js";

import { Comparison } from "./views/comparison.js";
import { Timeline } from "./views/timeline.js";

/** @import { Diagnostic, Report } from "../pkg/gridsched.js" */
/** @import { Project } from "./keep/project.js" */
/** @typedef {{ project: Project, json: string, report: Report }} Result */
/**
 * @typedef {object} Hooks
 * @property {(fault: Diagnostic | undefined) => void} onFault Hears of faults in the scenario's text.
 * @property {(place: NonNullable<Diagnostic["place"]>) => void} goTo
 */

/** A run this young may finish before the next starts, so that results follow a moving slider. */
const GRACE_MS = 700;

export class Runner {
  /** @type {Result | undefined} */
  result;
  /** @type {Project | undefined} */
  #wanted;
  /** @type {{ session: Session, startedAt: number } | undefined} */
  #active;
  /** @type {Promise<import("./views/calculator.js").Calculator> | undefined} */
  #calculator;
  #timer = 0;
  #waitsForActive = false;
  #comparison = new Comparison(byId("comparison"));
  #timeline = new Timeline(byId("timeline"), (error) => this.#showFault(error));
  /** @type {HTMLProgressElement} */
  #progress = byId("progress");
  #hooks;

  /** @param {Hooks} hooks */
  constructor(hooks) {
    this.#hooks = hooks;
    byId("run").onclick = () => (this.#active ? this.#cancel() : this.#start());
    addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
      if (key === "Enter" && (ctrlKey || metaKey)) this.#start();
    });
  }

  /** @param {Project} project @param {number} delayMs */
  request(project, delayMs) {
    this.#wanted = project;
    byId("results").ariaBusy = "true";
    const grace = this.#active ? this.#active.startedAt + GRACE_MS - performance.now() : 0;
    this.#waitsForActive = delayMs === 0;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#start(), Math.max(delayMs, grace));
  }

  #cancel() {
    clearTimeout(this.#timer);
    this.#active?.session.close();
    this.#finish("Cancelled.", true);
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
      if (this.#active === run) this.#finish(status, false);
    } catch (error) {
      run.session.close();
      if (this.#active !== run) return;
      this.#showFault(error);
      this.#finish(this.result && this.result.project !== project ? "Earlier results:" : "", true);
    }
    if (this.#waitsForActive && !this.#active) this.#start();
  }

  /** @param {Session} session */
  async #run(session) {
    const startedAt = performance.now();
    session.onProgress = (done) => (this.#progress.value = done);
    await session.call("paths");
    this.#showFault(undefined);
    const json = await session.call("run");
    performance.clearMeasures("run");
    const seconds = performance.measure("run", { start: startedAt }).duration / 1000;
    /** @type {Report} */
    const report = JSON.parse(json);
    this.result = { project: session.project, json, report };
    this.#comparison.show(report);

    this.#showCalculator(report.kind === "replication", session.project).catch(notifyError);
    this.#progress.removeAttribute("value");
    await this.#timeline.show(session, report);
    const runs = report.results.reduce((sum, result) => sum + result.runs, 0);
    return `${runs.toLocaleString("en")} ${runs === 1 ? "run" : "runs"} in ${duration(Number(seconds.toPrecision(2)))}.`;
  }

  /** @param {boolean} wanted @param {Project} project */
  async #showCalculator(wanted, project) {
    const parent = byId("calculator");
    parent.hidden = !wanted;
    if (!wanted) return;
    this.#calculator ??= import("./views/calculator.js").then(
      ({ Calculator }) => new Calculator(parent),
    );
    (await this.#calculator).show(project);
  }

  #showBusy() {
    byId("results").ariaBusy = "true";
    byId("run").textContent = "Cancel";
    byId("status").textContent = "Running…";
    this.#progress.removeAttribute("value");
    this.#progress.hidden = false;
  }

  /** @param {string} status @param {boolean} stale Whether what is on show is from before. */
  #finish(status, stale) {
    if (stale || this.#active?.session.project === this.#wanted) byId("results").ariaBusy = "false";
    this.#active = undefined;
    byId("results").toggleAttribute("data-stale", stale);
    byId("run").textContent = "Run";
    byId("status").textContent = status;
    this.#progress.hidden = true;
  }

  /** @param {unknown} error Nothing clears the message. */
  #showFault(error) {
    if (error instanceof Stopped) return;
    const fault = error instanceof Refused ? error.fault : undefined;
    const place = fault?.place;
    const inText = place?.file === SCENARIO_FILE;
    this.#hooks.onFault(inText ? fault : undefined);
    if (!(error instanceof Error)) return void fill(byId("fault"));
    const where =
      place && (inText ? `Line ${place.line}: ` : `${place.file}, line ${place.line}: `);
    const notice = html(
      "div",
      { class: "notice error" },
      html("p", {}, where && html("b", {}, where), error.message),
      inText && button("Show", () => this.#hooks.goTo(place)),
    );
    fill(byId("fault"), notice);
  }
}
