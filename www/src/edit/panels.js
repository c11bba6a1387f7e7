// All that reads the scenario's text: the form, the TOML editor and the sweep.

import { byId } from "../dom.js";
import { Sweep } from "../views/sweep.js";
import { Editor } from "./editor.js";
import { Form } from "./form.js";

export class Panels {
  /**
   * @param {import("../../pkg/gridsched.js").Kind[]} kinds
   * @param {import("../../pkg/gridsched.js").Preset[]} presets
   * @param {(text: string, typed: boolean) => void} onEdit
   */
  constructor(kinds, presets, onEdit) {
    this.editor = new Editor(byId("toml"), (text) => onEdit(text, true));
    this.form = new Form(byId("form"), kinds, presets, (text) => onEdit(text, false));
    this.sweep = new Sweep(byId("sweep"), presets);
  }

  /** @param {import("../keep/project.js").Project} project */
  show(project) {
    this.editor.show(project.text, project.id);
    this.form.show(project);
    this.sweep.show(project);
  }

  /**
   * Marks a fault in the text, or clears the last. Returns its mark in the form, if that is on show.
   * @param {import("../../pkg/gridsched.js").Diagnostic | undefined} fault
   */
  mark(fault) {
    this.editor.underline(fault);
    const mark = this.form.mark(fault);
    return byId("form").hidden ? undefined : mark;
  }
}
