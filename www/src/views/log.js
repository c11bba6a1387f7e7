// Why a logged run was slow: the answer, the text to paste, the types, the run itself and the rest.

import { button, download, fill, html, withCode } from "../dom.js";
import { inPageTerms } from "../flags.js";
import { warning } from "../notice.js";
import { Stopped } from "../sim/engine.js";
import { takeEngine } from "../sim/session.js";
import { DeadlineView } from "./log-deadline.js";
import { RunView } from "./log-run.js";
import { runsTable, settingsTable, typesTable } from "./log-tables.js";
import { command, copyable, headline, prose, waiting } from "./parts.js";

/** @import { Advice, Reading } from "../../pkg/gridsched.js" */
/** @import { Child } from "../dom.js" */
/** @import { Project } from "../keep/project.js" */
/** @import { Engine } from "../sim/engine.js" */

/** The options of `gridsched advise` for a project's logs. @param {Project} project */
export function questionOf({ logs = [], reading }) {
  return { input: logs[0], more_logs: logs.slice(1), ...reading };
}

/** The files that those options name. @param {Project} project */
export function logFiles({ logs = [], reading, files }) {
  return files.filter(([name]) => logs.includes(name) || name === reading?.dag);
}

/** @param {Child[]} children */
const part = (...children) => html("div", { class: "stack" }, ...children);

/** @param {Advice} advice */
function answer({ verdict, sentences, best }) {
  // What follows the verdict qualifies it, and what comes before is the account.
  const at = sentences.indexOf(verdict);
  const items = sentences
    .slice(0, at)
    .map((text) => html("li", {}, ...withCode(inPageTerms(text))));
  const paste = html("pre", { class: "paste", tabindex: 0 }, best.paste);
  return part(
    headline(inPageTerms(verdict)),
    prose(sentences.slice(at + 1).map(inPageTerms)),
    html("ul", { class: "prose" }, ...items),
    best.paste
      ? part(
          html("h3", {}, ...withCode(best.paste_note ?? "To paste")),
          copyable(paste, best.paste),
        )
      : undefined,
  );
}

/**
 * What a log may not say itself.
 * @param {Reading} reading
 * @param {(reading: Reading) => void} onChange
 */
function readingForm(reading, onChange) {
  const workers = html("input", { type: "number", min: 1, max: 1e6, value: reading.workers });
  const column = html("input", { value: reading.column, placeholder: "of run times" });
  const unit = html("input", { value: reading.unit, placeholder: "s, ms, min" });
  /** @param {SubmitEvent} event */
  const onsubmit = (event) => {
    event.preventDefault();
    const given = {
      dag: reading.dag,
      workers: workers.valueAsNumber,
      column: column.value.trim(),
      unit: unit.value.trim(),
    };
    onChange(Object.fromEntries(Object.entries(given).filter(([, value]) => value)));
  };
  return html(
    "form",
    { class: "ask", onsubmit },
    html("h3", {}, "What the log may not say"),
    html("label", {}, "Workers", workers),
    html("label", {}, "Column", column),
    html("label", {}, "Unit", unit),
    html("button", {}, "Replay"),
  );
}

export class LogView {
  #run = new RunView((error) => this.#fail(error));
  #deadline;
  /** It holds the traces. @type {Engine | undefined} */
  #engine;
  /** All that the view on show was made from. @type {unknown[]} */
  #inputs = [];
  /** @type {Project | undefined} */
  #project;
  #parent;
  #onChange;

  /** @param {HTMLElement} parent @param {(changes: Partial<Project>) => void} onChange */
  constructor(parent, onChange) {
    this.#parent = parent;
    this.#onChange = onChange;
    this.#deadline = new DeadlineView((goal) => onChange({ goal }));
  }

  /** Edits of the fitted scenario change nothing here. @param {Project} project */
  show(project) {
    const { logs = [], reading = {} } = (this.#project = project);
    const inputs = [JSON.stringify([logs, reading]), ...logFiles(project).flat()];
    const isSame =
      inputs.length === this.#inputs.length && inputs.every((it, at) => it === this.#inputs[at]);
    this.#deadline.show(project.goal);
    if (isSame) return;
    this.#inputs = inputs;
    this.#parent.hidden = !logs.length;
    this.#engine?.stop();
    this.#run.clear();
    this.#deadline.clear();
    fill(this.#parent);
    if (logs.length) this.#advise(project);
  }

  /** @param {Project} project */
  async #advise(project) {
    const [question, files] = [questionOf(project), logFiles(project)];
    const { input, more_logs, ...options } = question;
    const engine = (this.#engine = takeEngine());
    fill(this.#parent, waiting(`Replaying ${input}…`));
    try {
      const { advice, types, sizes, drawn } = await engine.call("study", question, files);
      const traces = await Promise.all(
        drawn.map(async (policy) => ({
          session: engine,
          policy,
          trace: await engine.call("trace", policy),
        })),
      );
      const what = advice.order.length > 1 ? "shards" : "order";
      const save = async () => download(`${what}.csv`, await engine.call("orderCsv"));
      const notes = advice.warnings.map((text) => html("li", {}, ...withCode(inPageTerms(text))));
      fill(
        this.#parent,
        answer(advice),
        typesTable(types),
        runsTable(advice.runs),
        this.#run.element,
        part(
          ...settingsTable(advice),
          advice.order.length > 0 && html("div", {}, button(`Save the ${what} as CSV`, save)),
        ),
        this.#deadline.element,
        part(
          this.#readingForm(),
          notes.length > 0 && html("ul", { class: "help" }, ...notes),
          command(["advise", input, ...more_logs], options),
        ),
      );
      if (sizes) this.#deadline.offer(question, files, sizes);
      await this.#run.show(traces, advice.replay);
    } catch (error) {
      this.#fail(error);
    }
  }

  #readingForm() {
    return readingForm(this.#project?.reading ?? {}, (reading) => this.#onChange({ reading }));
  }

  /** @param {unknown} error */
  #fail(error) {
    if (error instanceof Stopped) return;
    this.#inputs = [];
    const message = error instanceof Error ? error.message : String(error);
    fill(this.#parent, warning(message), this.#readingForm());
  }
}
