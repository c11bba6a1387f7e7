// What to change in a logged run, and the least size that meets a deadline.

import { button, download, fill, html } from "../dom.js";
import { asShare, duration, number } from "../format.js";
import { warning } from "../notice.js";
import { Stopped } from "../sim/engine.js";
import { takeEngine } from "../sim/session.js";
import { command, headline, plainTable, prose, waiting } from "./parts.js";

/** @import { Advice, Advised, Alternative, Sizes } from "../../pkg/gridsched.js" */
/** @import { Child } from "../dom.js" */
/** @import { Project } from "../keep/project.js" */
/** @import { Engine } from "../sim/engine.js" */
/** @typedef {{ input: string } & Record<string, unknown>} Question The options of `gridsched advise`. */

/** The most sizes that are listed; they are the last that were tried. */
const MOST_SIZES = 5;

/** @param {number | null} seconds */
const time = (seconds) => (seconds === null ? "–" : duration(seconds));
/** @param {number} share */
const percent = (share) => `${Math.sign(share) * Math.round(Math.abs(100 * share)) + 0}%`;

/** @param {Advice} advice */
function settings({ alternatives, what_if, best }) {
  /** @param {Alternative} alternative @param {string} name */
  const row = ({ setting, mean, gain, gain_range }, name) => {
    const isChange = setting !== alternatives[0].setting;
    const range = isChange ? [...new Set(gain_range?.map(percent))] : [];
    const saved = isChange && gain !== null ? percent(gain) : "";
    const cells = [name, time(mean), saved, range.length > 1 ? range.join(" to ") : ""];
    return { chosen: setting === best.setting, cells };
  };
  const rows = [
    ...alternatives.map((it, at) => row(it, at ? it.setting : `${it.setting} (as it ran)`)),
    ...what_if.map((it) => row(it, `What if: ${it.setting}`)),
  ];
  return plainTable("Settings", ["Setting", "Makespan", "Gain", "Range"], rows);
}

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
  return [
    headline(least ? `The fewest ${noun}: ${least.value}.` : `No number of ${noun} is enough.`),
    prose(sentences.slice(-1)),
    plainTable("Sizes", ["Size", "Makespan", "On time", "Node-hours", "Setting"], rows),
  ];
}

/** A place on the page for the latest answer of `advise`. Asking again stops the one under way. */
class Outlet {
  element = html("div", { class: "stack", "aria-live": "polite" });
  /** @type {Engine | undefined} */
  #engine;

  /**
   * @param {Question} question
   * @param {Project["files"]} files
   * @param {(advised: Advised) => Child[]} render
   */
  async ask(question, files, render) {
    this.clear();
    const engine = (this.#engine = takeEngine());
    fill(this.element, waiting("Trying other settings…"));
    try {
      fill(this.element, ...render(await engine.call("advise", question, files)));
    } catch (error) {
      if (!(error instanceof Stopped))
        fill(this.element, warning(/** @type {Error} */ (error).message));
    }
    engine.stop();
  }

  clear() {
    this.#engine?.stop();
    fill(this.element);
  }
}

export class AdviceView {
  #verdict = new Outlet();
  #size = new Outlet();
  /** What to do. */
  opening = this.#verdict.element;
  /** The settings that were tried, and the question of a deadline. */
  details = html("div", { class: "stack" });

  clear() {
    this.#verdict.clear();
    this.#size.clear();
    fill(this.details);
  }

  /**
   * @param {Question} question
   * @param {Project["files"]} files
   * @param {Sizes} sizes
   * @param {string[]} warned The warnings that are on show already.
   */
  show(question, files, sizes, warned) {
    const { input, ...options } = question;
    const tried = html("div", { class: "stack" });
    fill(this.details, tried, this.#deadlineForm(question, files, sizes), this.#size.element);
    this.#verdict.ask(question, files, ({ advice, order_csv }) => {
      const { verdict, sentences, order, warnings } = advice;
      const what = order.length > 1 ? "shards" : "order";
      const save = () => download(`${what}.csv`, order_csv);
      fill(
        tried,
        html(
          "div",
          { class: "row wrap spread" },
          html("h3", {}, "Settings that were tried"),
          order.length > 0 && button(`Save the ${what} as CSV`, save),
        ),
        settings(advice),
        command(["advise", input], options),
      );
      const reasons = sentences.filter((sentence) => sentence !== verdict);
      return [
        html("div", { class: "opening" }, headline(verdict), prose(reasons)),
        ...warnings.filter((text) => !warned.includes(text)).map(warning),
      ];
    });
  }

  /** @param {Question} question @param {Project["files"]} files @param {Sizes} sizes */
  #deadlineForm({ input, ...options }, files, sizes) {
    const deadline = html("input", { required: true, placeholder: "90s, 10min, 2h" });
    const confidence = html("input", { required: true, value: "95%" });
    /** @param {SubmitEvent} event */
    const onsubmit = (event) => {
      event.preventDefault();
      const goal = {
        vary: sizes.vary,
        deadline: deadline.value,
        confidence: asShare(confidence.value),
      };
      this.#size.ask({ input, ...options, ...goal }, files, ({ advice }) => [
        ...leastSize(advice, sizes),
        command(["advise", input], { ...options, ...goal }),
      ]);
    };
    return html(
      "form",
      { class: "ask", onsubmit },
      html("h3", {}, `How many ${sizes.noun} meet a deadline?`),
      html("label", {}, "Deadline", deadline),
      html("label", {}, "Confidence", confidence),
      html("button", { class: "primary" }, "Find the least"),
    );
  }
}
