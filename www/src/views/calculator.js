// Answers "how many copies, how many subtasks, what delay" as the user moves the sliders.

import { fill, html } from "../dom.js";
import { field } from "../edit/field.js";
import { inPageTerms } from "../flags.js";
import { asShare, duration, number, quantity } from "../format.js";
import { attached } from "../sim/attached.js";
import { takeEngine } from "../sim/session.js";
import { command, plainTable } from "./parts.js";

/** @import { CountAnswer, HedgeAnswer } from "../../pkg/gridsched.js" */
/** @import { Schema } from "../edit/schema.js" */
/** @import { Project } from "../keep/project.js" */
/** @import { Solver } from "../sim/answers.js" */
/** @typedef {{ options: Record<string, unknown>, notes: string[] }} Inputs What a scenario says of a copy. */
/** @typedef {{ answer: string, heads: string[], rows: { chosen: boolean, cells: string[] }[] }} Shown */

/** Made-up run times with a slow tail, to try the calculator on. @type {Project["files"][number]} */
const SAMPLE = [
  "made-up sample",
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

/** The inputs for each thing that may be known of one copy; the first is its own. @type {Record<string, string[]>} */
const KNOWLEDGE = {
  "its node's rates": ["mean_time", "deadline", "mtbf", "mttr"],
  "its chance of being in time": ["p"],
  "measured run times": ["samples", "deadline"],
  "its length, on nodes that fail": ["fixed_time", "deadline", "mtbf", "mttr", "restart"],
};

/** The inputs of which a scenario says nothing. */
const GOALS = ["confidence", "quantile", "extra_requests", "budget", "max_copies"];

/** @type {Record<string, [start: unknown, help: string, schema?: Schema]>} */
const INPUTS = {
  n: [undefined, "How many results the job needs.", { type: "integer" }],
  confidence: ["99%", "The chance of finishing in time to reach."],
  p: [0.5, "The chance that one copy finishes in time.", { type: "number", maximum: 1 }],
  deadline: [undefined, "The time by which to finish."],
  mean_time: ["100s", "The mean of exponential run times on a node that never fails."],
  fixed_time: ["100s", "The run time on a node that never fails."],
  restart: [
    undefined,
    "Whether a failure loses the work, as on spot machines.",
    { type: "boolean" },
  ],
  mtbf: [undefined, "The mean time for which a node stays up."],
  mttr: [undefined, "The mean time for which a node stays down."],
  samples: [undefined, "Drop a CSV file of run times on the page to use your own."],
  quantile: ["99%", "The quantile of the completion time to minimise."],
  extra_requests: ["10%", "The extra requests allowed; 100% doubles them."],
  budget: [undefined, "The extra node time allowed, if losers stop at once."],
  max_copies: [undefined, "The most late copies to try.", { type: "integer" }],
};

/** @param {number | null} seconds */
const time = (seconds) => (seconds === null ? "–" : duration(seconds));

/** @param {CountAnswer & { chances: string[] }} answer @returns {Shown} */
function describeCount({ count, m, choices, chances }) {
  const noun = (m === undefined ? "replica" : "subtask") + (count === 1 ? "" : "s");
  const timed = choices.some((choice) => choice.time_s !== null);
  const chance = chances[choices.findIndex((choice) => choice.count === count)];
  return {
    answer: `Start ${number(count)} ${noun}. The chance of being in time is then ${chance}.`,
    heads: ["Started", "In time", ...(timed ? ["Done by", "Wasted"] : [])],
    rows: choices.map((choice, at) => ({
      chosen: choice.count === count,
      cells: [
        number(choice.count),
        chances[at],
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
  /** @type {Record<string, unknown>} */
  #values = {};
  /** @type {Inputs | undefined} */
  #inputs;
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

  /**
   * Starts again from the scenario whenever that says something else of a copy.
   * @param {Project} project Its tables are offered as measured runs.
   * @param {Inputs} inputs
   */
  show(project, inputs) {
    const own = /** @type {string | undefined} */ (inputs.options.samples);
    const tables = project.files.filter(([name]) => name !== own && /\.[ct]sv$/i.test(name));
    /** @type {Project["files"]} */
    const files = [
      ...(own ? [/** @type {[string, string]} */ ([own, attached(project)(own)])] : []),
      ...tables,
      SAMPLE,
    ];
    const isSame = (/** @type {string[]} */ file, /** @type {number} */ at) =>
      file.every((part, side) => part === this.#files[at]?.[side]);
    if (JSON.stringify(inputs) === JSON.stringify(this.#inputs) && files.every(isSame)) return;
    [this.#inputs, this.#files] = [inputs, files];
    const starts = Object.entries(INPUTS).map(([key, [start]]) => [key, start]);
    const goals = Object.entries(this.#values).filter(([key]) => GOALS.includes(key));
    const kept = Object.fromEntries([...starts, ...goals]);
    this.#values = { ...kept, samples: files[0][0], ...inputs.options };
    // Run times are what the question of a delay asks for.
    if (this.#solver !== "hedge" || !own) {
      this.#question.selectedIndex = Number(Number(inputs.options.n) > 1);
    }
    this.#knowledge.selectedIndex = Object.values(KNOWLEDGE).findIndex(
      ([key]) => key in inputs.options,
    );
    this.#render();
  }

  get #solver() {
    return Object.values(QUESTIONS)[this.#question.selectedIndex];
  }

  get #keys() {
    if (this.#solver === "hedge")
      return ["quantile", "extra_requests", "budget", "max_copies", "samples"];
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

  /** The options of `gridsched solve`. */
  get #asked() {
    const asked = Object.fromEntries(this.#keys.map((key) => [key, this.#values[key]]));
    for (const key of ["confidence", "quantile"]) asked[key] &&= asShare(asked[key]);
    const { samples, column, unit } = this.#inputs?.options ?? {};
    if (samples && asked.samples === samples) return { ...asked, column, unit };
    // Several run times stand for the kinds of node that a copy may meet.
    const isPool = String(asked.mean_time ?? asked.fixed_time).includes(",");
    return isPool ? { ...asked, pool: true } : asked;
  }

  /** Says where the inputs come from. @param {Record<string, unknown>} asked */
  #origin(asked) {
    if (asked.samples === SAMPLE[0]) {
      const text = "These run times are a made-up sample. Drop a table of your own on the page.";
      return html("p", { class: "notice" }, text);
    }
    const { options = {}, notes = [] } = this.#inputs ?? {};
    const described = this.#keys.filter((key) => !GOALS.includes(key));
    const text = described.every((key) => asked[key] === options[key])
      ? ["These are the scenario's values.", ...notes].join(" ")
      : "These values differ from the scenario's.";
    return html("p", { class: "muted" }, text);
  }

  async #answer() {
    if (this.#engine.stopped) this.#engine = takeEngine();
    /** @type {[Solver, Record<string, unknown>]} */
    const [solver, asked] = [this.#solver, this.#asked];
    const origin = this.#origin(asked);
    const samples = this.#files.find(([name]) => name === asked.samples)?.[1];
    const result = await this.#engine.call("solve", solver, asked, samples);
    const { answer, heads, rows } =
      "count" in result ? describeCount(result) : describeHedge(result);
    return [
      html("p", { class: "answer", role: "status" }, answer),
      origin,
      plainTable("Choices", heads, rows),
      ...[...result.notes, ...result.assumptions].map((note) =>
        html("p", { class: "help" }, inPageTerms(note)),
      ),
      asked.samples !== SAMPLE[0] && command(["solve", solver], asked),
    ];
  }
}
