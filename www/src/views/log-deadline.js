// The least size at which a logged run meets a deadline.

import { fill, html } from "../dom.js";
import { inPageTerms } from "../flags.js";
import { asShare, number } from "../format.js";
import { warning } from "../notice.js";
import { Stopped } from "../sim/engine.js";
import { takeEngine } from "../sim/session.js";
import { time } from "./log-tables.js";
import { command, headline, plainTable, prose, waiting } from "./parts.js";

/** @import { Advice, Goal, Sizes } from "../../pkg/gridsched.js" */
/** @import { Project } from "../keep/project.js" */
/** @import { Engine } from "../sim/engine.js" */
/** @typedef {ReturnType<typeof import("./log.js").questionOf>} Question */

/** The most sizes that are listed; they are the last that were tried. */
const MOST_SIZES = 5;

/** @param {Advice} advice @param {Sizes} sizes */
function leastSize({ least, tried, sentences }, { noun }) {
  const rows = tried.slice(-MOST_SIZES).map((it) => ({
    chosen: it.value === least?.value,
    cells: [
      String(it.value),
      time(it.mean_s),
      `${Math.round(it.on_time * it.runs)} of ${it.runs} runs`,
      it.node_hours === null ? "–" : number(it.node_hours),
      it.setting,
    ],
  }));
  const verdict = least ? `The fewest ${noun}: ${least.value}.` : `No number of ${noun} is enough.`;
  return [
    rows.length > 0 && headline(verdict),
    prose(sentences.slice(-1).map(inPageTerms)),
    rows.length > 0 &&
      plainTable("Sizes", ["Size", "Makespan", "On time", "Node-hours", "Setting"], rows),
  ];
}

export class DeadlineView {
  element = html("div", { class: "stack" });
  #deadline = html("input", { required: true, placeholder: "90s, 1h30m" });
  #confidence = html("input", { required: true });
  #answer = html("div", { class: "stack", "aria-live": "polite" });
  /** @type {Goal | undefined} */
  #goal;
  /** @type {{ question: Question, files: Project["files"], sizes: Sizes } | undefined} */
  #log;
  /** @type {Engine | undefined} */
  #engine;
  #onGoal;

  /** @param {(goal: Goal) => void} onGoal The goal is part of the project, and comes back by `show`. */
  constructor(onGoal) {
    this.#onGoal = onGoal;
  }

  clear() {
    this.#engine?.stop();
    this.#log = undefined;
    fill(this.element);
  }

  /** @param {Question} question @param {Project["files"]} files @param {Sizes} sizes */
  offer(question, files, sizes) {
    this.#log = { question, files, sizes };
    /** @param {SubmitEvent} event */
    const onsubmit = (event) => {
      event.preventDefault();
      const confidence = String(asShare(this.#confidence.value));
      this.#onGoal({ deadline: this.#deadline.value, confidence, vary: sizes.vary });
    };
    const form = html(
      "form",
      { class: "ask", onsubmit },
      html("h3", {}, `How many ${sizes.noun} meet a deadline?`),
      html("label", {}, "Deadline", this.#deadline),
      html("label", {}, "Confidence", this.#confidence),
      html("button", { class: "primary" }, "Find the least"),
    );
    fill(this.element, form, this.#answer);
    this.#ask();
  }

  /** @param {Goal | undefined} goal */
  show(goal) {
    if (goal === this.#goal) return;
    this.#goal = goal;
    this.#ask();
  }

  async #ask() {
    const goal = this.#goal;
    this.#engine?.stop();
    this.#deadline.value = goal?.deadline ?? "";
    this.#confidence.value = goal?.confidence ?? "95%";
    if (!goal || !this.#log) return void fill(this.#answer);
    const { question, files, sizes } = this.#log;
    const { input, more_logs, ...options } = { ...question, ...goal };
    const engine = (this.#engine = takeEngine());
    fill(this.#answer, waiting("Trying other sizes…"));
    try {
      const advice = await engine.call("advise", { ...question, ...goal }, files);
      const same = command(["advise", input, ...more_logs], options);
      fill(this.#answer, ...leastSize(advice, sizes), same);
    } catch (error) {
      if (error instanceof Error && !(error instanceof Stopped)) {
        fill(this.#answer, warning(error.message));
      }
    }
    engine.stop();
  }
}
