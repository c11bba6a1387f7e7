// The scenario as a form. The text stays the one truth: each change here is an edit of it.

import { pathAt } from "../../pkg/gridsched.js";
import { fill } from "../dom.js";
import { notify, notifyError } from "../notice.js";
import { Refused } from "../sim/engine.js";
import { arrival, hasArrived } from "../sim/simulator.js";
import { change } from "./changes.js";
import { withEntry } from "./entries.js";
import { markFault } from "./faults.js";
import { fieldId, help } from "./field.js";
import { withTrueLabels } from "./labels.js";
import { pendingEdits, setPendingEdits } from "./pending.js";
import { Sections } from "./sections.js";
import { read } from "./values.js";

/** @import { Diagnostic, Kind, Preset } from "../../pkg/gridsched.js" */
/** @import { Project } from "../keep/project.js" */
/** @import { Mark } from "./faults.js" */
/** @import { Path } from "./values.js" */

export class Form {
  /** @type {Project} */
  #project = { name: "", text: "", files: [] };
  /** @type {Sections | undefined} */
  #sections;
  /** Sections that the user has opened or closed, by id. @type {Map<string, boolean>} */
  #opened = new Map();
  /**
   * Each keystroke in a field changes the text as it was before the first. So a value that is
   * cleared and typed again keeps its line, and what a half-typed one replaced comes back.
   * @type {{ id: string, text: string } | undefined}
   */
  #typing;
  /** The simulator's fault in the scenario. @type {Mark | undefined} */
  #fault;
  /** Why the last edit could not be made. @type {Mark | undefined} */
  #refusal;
  #parent;
  #kinds;
  #presets;
  #onEdit;

  /**
   * @param {HTMLElement} parent
   * @param {Kind[]} kinds
   * @param {Preset[]} presets
   * @param {(text: string) => void} onEdit
   */
  constructor(parent, kinds, presets, onEdit) {
    this.#presets = presets;
    this.#parent = parent;
    this.#kinds = kinds;
    this.#onEdit = onEdit;
    ignoreSecondClick(parent);
    if (hasArrived) return;
    arrival.then(() => {
      parent.querySelectorAll("button").forEach((button) => (button.disabled = false));
      this.#catchUp();
    });
  }

  /** @param {Project} project */
  show(project) {
    const { id, text } = this.#project;
    this.#project = project;
    if (project.text === text && project.id === id && this.#parent.hasChildNodes()) return;
    if (project.id !== id && project.text !== text) this.#opened.clear();
    this.#typing = undefined;
    this.#render({ keepsTyping: project.text === text });
    // Not within `show`, whose caller has yet to finish with the project as it is.
    if (hasArrived) queueMicrotask(() => this.#catchUp());
  }

  /**
   * @param {Diagnostic | undefined} fault One in the text on show, or nothing to clear the last.
   * @returns {Mark | undefined}
   */
  mark(fault) {
    this.#fault?.clear();
    const span = fault?.place?.span;
    const path = span && pathAt(this.#project.text, span.start, span.end);
    return (this.#fault = path ? markFault(fault, path) : undefined);
  }

  /** What is half typed in a field belongs to the text that it was typed into. */
  #render({ keepsTyping = true } = {}) {
    const values = read(this.#project.text);
    const kind = this.#kinds.find(({ name }) => name === String(values?.kind).toLowerCase());
    if (!values || !kind) {
      const advice = "The form needs valid TOML with a known `kind`. Mend it in the TOML tab.";
      this.#sections = undefined;
      return void fill(this.#parent, help(advice));
    }
    const focused = this.#parent.contains(document.activeElement) && document.activeElement;
    this.#sections = new Sections(kind, values, this.#opened, {
      set: (path, value) => this.#set(path, value),
      remove: (path) => this.#remove(path),
      add: (path, candidates) => this.#add(path, candidates).catch(notifyError),
    });
    fill(this.#parent, ...this.#sections.parts);
    this.#parent.querySelectorAll("button").forEach((button) => (button.disabled = !hasArrived));
    const again = focused && document.getElementById(focused.id);
    if (!again) return;
    again.focus();
    if (keepsTyping && focused instanceof HTMLInputElement && again instanceof HTMLInputElement) {
      again.value = focused.value;
      again.setSelectionRange(focused.selectionStart, focused.selectionEnd);
    }
  }

  /** @param {Path} path @param {string} value */
  #set(path, value) {
    const id = fieldId(path);
    if (!hasArrived) {
      const others = pendingEdits(this.#project).filter(([at]) => fieldId(at) !== id);
      return setPendingEdits(this.#project, [...others, [path, value]]);
    }
    if (this.#typing?.id !== id) this.#typing = { id, text: this.#project.text };
    if (!this.#write(this.#typing.text, path, value)) return;
    if (!this.#sections?.update(read(this.#project.text), id)) this.#render();
  }

  #catchUp() {
    const edits = pendingEdits(this.#project);
    if (!this.#sections || !edits.length) return;
    setPendingEdits(this.#project, []);
    for (const [path, value] of edits) this.#set(path, value);
    this.#render();
  }

  /** @param {Path} path */
  #remove(path) {
    this.#typing = undefined;
    const before = this.#project;
    const name = document.getElementById(fieldId(path))?.textContent;
    if (this.#write(before.text, path, "")) this.#offerUndo(`Removed ${name}.`, before);
    const [list, position] = [path.slice(0, -1), path.at(-1)];
    if (typeof position === "number") this.#opened.set(fieldId(list), true);
    for (const id of this.#opened.keys()) {
      // Later entries have moved up, and their ids with them.
      if (id.startsWith(`${fieldId(list)}-`) && typeof position === "number")
        this.#opened.delete(id);
    }
    this.#render();
    document.getElementById(fieldId(typeof position === "number" ? list : path))?.focus();
  }

  /** The offer lapses with the next edit. @param {string} message @param {Project} before */
  #offerUndo(message, before) {
    const undo = () => {
      this.#commit(before.text);
      this.#render({ keepsTyping: false });
    };
    notify(message, { action: ["Undo", undo], untilEdit: true });
  }

  /** @param {Path} path @param {unknown[]} candidates */
  async #add(path, candidates) {
    this.#refusal?.clear();
    const project = this.#project;
    try {
      const text = await withEntry(project, path, candidates);
      if (project.id !== this.#project.id) return;
      if (project.text !== this.#project.text) return void (await this.#add(path, candidates));
      this.#typing = undefined;
      this.#commit(text);
    } catch (error) {
      return this.#refuse(error, path);
    }
    this.#opened.set(fieldId(path), true);
    this.#render();
    const entries = document.getElementById(fieldId(path))?.parentElement;
    const added = entries?.querySelector(":scope > details:last-of-type > summary");
    if (added instanceof HTMLElement) {
      added.parentElement?.setAttribute("open", "");
      this.#opened.set(added.id, true);
      added.focus();
    }
  }

  /**
   * Returns whether the change could be made.
   * @param {string} text
   * @param {Path} path
   * @param {string} value
   */
  #write(text, path, value) {
    this.#refusal?.clear();
    try {
      const changed = change(text, this.#sections?.root ?? {}, path, value);
      this.#commit(withTrueLabels(text, changed, this.#presets));
      return true;
    } catch (error) {
      this.#refuse(error, path);
      return false;
    }
  }

  /** @param {string} text */
  #commit(text) {
    if (text === this.#project.text) return;
    this.#project = { ...this.#project, text };
    this.#onEdit(text);
  }

  /** @param {any} error @param {Path} path */
  #refuse(error, path) {
    const fault = error instanceof Refused ? error.fault : error.diagnostic;
    if (!fault) throw error;
    this.#refusal = markFault(fault, path);
  }
}

/**
 * After a button has changed the form, the second half of a double click would land on another.
 * @param {HTMLElement} parent
 */
function ignoreSecondClick(parent) {
  let beganOnButton = false;
  /** @param {MouseEvent} event */
  const check = (event) => {
    if (event.detail <= 1) beganOnButton = event.target instanceof HTMLButtonElement;
    else if (beganOnButton) {
      event.preventDefault();
      event.stopPropagation();
    }
  };
  parent.addEventListener("click", check, { capture: true });
}
