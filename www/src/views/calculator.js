// Answers "how many copies, how many subtasks, what delay" as the user moves the sliders.

import { fill, html } from "../dom.js";
import { field } from "../edit/field.js";
import { duration, number, quantity } from "../format.js";
import { takeEngine } from "../sim/session.js";

/** @import { CountAnswer, HedgeAnswer } from "../../pkg/gridsched.js" */
/** @import { Schema } from "../edit/schema.js" */
/** @import { Project } from "../keep/project.js" */
/** @typedef {{ answer: string, heads: string[], rows: { chosen: boolean, cells: string[] }[] }} Shown */

/** Made-up run times with a slow tail, to try the calculator on. @type {Project["files"][number]} */
const EXAMPLE = [
  "example.csv",
  [
    "seconds",
    ...Array.from({ length: 200 }, (_, n) => (50 / (1 - n / 200) ** 0.5).toFixed(1)),
  ].join("\n"),
];

const QUESTIONS = {
  "How many replicas?": /** @type {const} */ ("replicas"),
  "How many subtasks M, for N results?": /** @type {const} */ ("m"),
  "After what delay to add copies?": /** @type {const} */ ("hedge"),
};

/** The inputs for each thing that may be known of one copy. @type {Record<string, string[]>} */
const KNOWLEDGE = {
  "its node's rates": ["deadline", "mean_time", "mtbf", "mttr"],
  "its chance of being in time": ["p"],
  "measured run times": ["deadline", "samples"],
  "its length, on nodes that fail": ["deadline", "fixed_time", "mtbf", "mttr", "restart"],
};

/** @type {Record<string, [start: unknown, help: string, schema?: Schema]>} */
const INPUTS = {
  n: [10, "How many results the job needs.", { type: "integer" }],
  confidence: ["99%", "The chance of finishing in time to reach."],
  p: [0.5, "The chance that one copy finishes in time.", { type: "number", maximum: 1 }],
  deadline: ["120s", "The time by which to finish."],
  mean_time: ["100s", "The mean of exponential run times on a node that never fails."],
  fixed_time: ["100s", "The run time on a node that never fails."],
  restart: [true, "Whether a failure loses the work, as on spot machines.", { type: "boolean" }],
  mtbf: ["10min", "The mean time for which a node stays up."],
  mttr: ["2min", "The mean time for which a node stays down."],
  samples: [EXAMPLE[0], "Drop a CSV file of run times on the page to use your own."],
  quantile: ["99%", "The quantile of the completion time to minimise."],
  extra_requests: ["10%", "The extra requests allowed; 100% doubles them."],
  budget: [undefined, "The extra node time allowed, if losers stop at once."],
};

/** @param {number | null} seconds */
const time = (seconds) => (seconds === null ? "–" : duration(seconds));

/** Keeps the digits of a chance that is all but certain. @param {CountAnswer["choices"][number]} choice */
function chance({ probability, miss_probability: miss }) {
  if (probability === null) return "–";
  return miss && miss < 1e-4
    ? `1 − ${miss.toExponential(1)}`
    : quantity("probability", probability);
}

/** @param {CountAnswer} answer @returns {Shown} */
function describeCount({ count, m, choices }) {
  const noun = m === undefined ? "replica" : "subtask";
  const timed = choices.some((choice) => choice.time_s !== null);
  return {
    answer: `Start ${number(count)} ${noun}${count === 1 ? "" : "s"}.`,
    heads: ["Started", "In time", ...(timed ? ["Done by", "Wasted"] : [])],
    rows: choices.map((choice) => ({
      chosen: choice.count === count,
      cells: [
        number(choice.count),
        chance(choice),
        ...(timed ? [choice.time_s, choice.wasted_s] : []).map(time),
      ],
    })),
  };
}

/** @param {HedgeAnswer} answer @returns {Shown} */
function describeHedge(answer) {
  const { late_copies: copies, delay_s, quantile_s, alone_s, extra_requests, choices } = answer;
  const gain = `done by ${time(quantile_s)}, against ${time(alone_s)} alone`;
  const cost = `That sends ${quantity("share", extra_requests)} more requests.`;
  return {
    answer: copies
      ? `After ${time(delay_s)}, add ${copies} ${copies === 1 ? "copy" : "copies"}: ${gain}. ${cost}`
      : "Within this limit, no late copy helps.",
    heads: ["Copies", "Delay", "Done by", "Extra requests", "Extra work"],
    rows: choices.map((choice) => ({
      chosen: choice.quantile_s === quantile_s,
      cells: [
        number(choice.late_copies),
        time(choice.delay_s),
        time(choice.quantile_s),
        quantity("share", choice.extra_requests),
        quantity("share", choice.extra_work),
      ],
    })),
  };
}

/** @param {string} label @param {string[]} options @param {() => void} onchange */
function chooser(label, options, onchange) {
  const items = options.map((option) => html("option", {}, option));
  return html("select", { "aria-label": label, onchange }, ...items);
}

export class Calculator {
  #question = chooser("Question", Object.keys(QUESTIONS), () => this.#render());
  #knowledge = chooser("What is known of a copy", Object.keys(KNOWLEDGE), () => this.#render());
  #from = html("span", { class: "row" }, "from", this.#knowledge);
  #fields = html("div");
  #output = html("div", { class: "stack" });
  #values = Object.fromEntries(Object.entries(INPUTS).map(([key, [start]]) => [key, start]));
  /** @type {Project["files"]} */
  #files = [];
  #engine = takeEngine();
  #solving = false;
  #stale = false;

  /** @param {HTMLElement} parent */
  constructor(parent) {
    fill(
      parent,
      html("div", { class: "row wrap" }, html("h3", {}, "Calculator"), this.#question, this.#from),
      html("div", { class: "calculator" }, this.#fields, this.#output),
    );
  }

  /** @param {Project} project Its CSV files are offered as measured runs. */
  show({ files }) {
    const tables = [...files.filter(([name]) => /\.[ct]sv$/i.test(name)), EXAMPLE];
    if (tables.length === this.#files.length && tables.every((f) => this.#files.includes(f)))
      return;
    this.#files = tables;
    this.#values.samples = (tables.at(-2) ?? EXAMPLE)[0];
    if (tables.length > 1) this.#knowledge.value = "measured run times";
    this.#render();
  }

  get #solver() {
    return Object.values(QUESTIONS)[this.#question.selectedIndex];
  }

  get #keys() {
    if (this.#solver === "hedge") return ["quantile", "extra_requests", "budget", "samples"];
    return [
      ...(this.#solver === "m" ? ["n"] : []),
      "confidence",
      ...KNOWLEDGE[this.#knowledge.value],
    ];
  }

  #render() {
    this.#from.hidden = this.#solver === "hedge";
    const fields = this.#keys.map((key) => {
      const [, description, schema = { type: ["number", "string"] }] = INPUTS[key];
      const files = key === "samples" && { enum: this.#files.map(([name]) => name) };
      const all = { ...schema, ...files, description };
      return field(`calculator-${key}`, key, all, this.#values[key], (value) => {
        this.#values[key] = value;
        this.#solve();
      });
    });
    fill(this.#fields, ...fields);
    this.#solve();
  }

  async #solve() {
    this.#stale = true;
    if (this.#solving) return;
    this.#solving = true;
    while (this.#stale) {
      this.#stale = false;
      const failed = (/** @type {Error} */ { message }) => [
        html("p", { class: "notice error", role: "alert" }, message),
      ];
      fill(this.#output, ...(await this.#answer().catch(failed)));
    }
    this.#solving = false;
  }

  async #answer() {
    if (this.#engine.stopped) this.#engine = takeEngine();
    const question = Object.fromEntries(this.#keys.map((key) => [key, this.#values[key]]));
    const samples = this.#files.find(([name]) => name === question.samples)?.[1];
    const result = await this.#engine.call("solve", this.#solver, question, samples);
    const { answer, heads, rows } =
      "count" in result ? describeCount(result) : describeHedge(result);
    const head = html("tr", {}, ...heads.map((text) => html("th", { scope: "col" }, text)));
    const body = rows.map(({ chosen, cells }) =>
      html("tr", { class: chosen && "chosen" }, ...cells.map((text) => html("td", {}, text))),
    );
    const table = html("table", {}, html("thead", {}, head), html("tbody", {}, ...body));
    return [
      html("p", { class: "answer", role: "status" }, answer),
      html(
        "div",
        { class: "scroller", tabindex: 0, role: "group", "aria-label": "Choices" },
        table,
      ),
      ...[...result.notes, ...result.assumptions].map((note) => html("p", { class: "help" }, note)),
    ];
  }
}
