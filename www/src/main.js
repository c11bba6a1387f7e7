// Wires the page together. It has one project; every way of changing it ends in `change`.

import { byId, fill, withCode } from "./dom.js";
import { dismiss, notify, notifyError } from "./notice.js";
import { showExports, showGallery, showLink } from "./dialogs.js";
import { acceptFiles, showFiles } from "./edit/files.js";
import { Panels } from "./edit/panels.js";
import { Tabs } from "./edit/tabs.js";
import { fromFragment, isLink } from "./keep/link.js";
import { fromPreset } from "./keep/project.js";
import { restore, save } from "./keep/storage.js";
import { downloadJson } from "./network.js";
import { Runner } from "./runner.js";
import { followTheme } from "./theme.js";

/** @import { Diagnostic, Preset } from "../pkg/gridsched.js" */
/** @import { Project } from "./keep/project.js" */

const TYPING_PAUSE_MS = 250;

class Workbench {
  /** @type {Project} */
  #project;
  /** @type {Panels | undefined} */
  #panels;
  /** @type {Diagnostic | undefined} */
  #fault;
  #tabs = new Tabs(byId("scenario"));
  #runner;
  #presets;

  /** @param {Preset[]} presets @param {Project | undefined} saved */
  constructor(presets, saved) {
    const [first] = presets;
    this.#presets = presets;
    this.#project = saved ?? fromPreset(first);
    this.#runner = new Runner({
      onFault: (fault) => this.#panels?.mark((this.#fault = fault)),
      goTo: (place) => {
        this.#tabs.select("toml");
        this.#panels?.editor.goTo(place);
      },
    });
  }

  async start() {
    const presets = this.#presets;
    byId("browse").onclick = () => showGallery(presets, (preset) => this.#open(fromPreset(preset)));
    byId("papers").onclick = () =>
      import("./views/papers.js")
        .then(({ showPapers }) => showPapers(presets, (project) => this.#open(project)))
        .catch(notifyError);
    byId("share").onclick = () => showLink(this.#project).catch(notifyError);
    byId("export").onclick = () => showExports(this.#project, presets, this.#runner.result);
    acceptFiles((files) =>
      this.#runner.whileOpening(files, this.#import(files)).catch(notifyError),
    );
    addEventListener("hashchange", () => this.#followLink());
    if (!(await this.#followLink())) this.#show();

    const kinds = await downloadJson("kinds.json");
    this.#panels = new Panels(kinds, presets, (text, typed) =>
      this.#change({ ...this.#project, text }, typed ? TYPING_PAUSE_MS : 0),
    );
    this.#panels.show(this.#project);
    this.#panels.mark(this.#fault);
  }

  /** Returns whether the address held a link that could be opened. */
  async #followLink() {
    if (!isLink(location.hash)) return false;
    try {
      const project = await fromFragment(location.hash);
      // From here the project is kept like any other, and a reload must not undo later edits.
      history.replaceState(null, "", location.pathname + location.search);
      this.#open(project);
      return true;
    } catch (error) {
      notifyError(error);
      return false;
    }
  }

  /** @param {File[]} files */
  async #import(files) {
    const { importFiles } = await import("./keep/import.js");
    const { project, message } = await importFiles(files, this.#project, this.#presets);
    this.#open(project, message);
  }

  /**
   * Replaces the project, with a way back if it held the user's own work.
   * @param {Project} project
   * @param {string} [message]
   */
  #open(project, message) {
    const previous = this.#project;
    const ownWork = !this.#presets.some(({ text }) => text === previous.text);
    this.#change(project);
    if (message || (ownWork && previous.text !== project.text)) {
      const text = message ?? `Opened ${project.name} in place of your edits.`;
      notify(text, { action: ["Undo", () => this.#change(previous)] });
    } else dismiss();
  }

  /** @param {Project} project @param {number} delayMs */
  #change(project, delayMs = 0) {
    this.#project = project;
    this.#show(delayMs);
    save(project).catch(() =>
      notify("This browser would not save your edits. Export them to keep them.", { error: true }),
    );
  }

  #show(delayMs = 0) {
    const project = this.#project;
    const preset = this.#presets.find(({ name }) => name === project.name);
    const edited = preset && preset.text !== project.text;
    document.title = `${project.name} · gridsched`;
    byId("scenario-name").textContent = project.name + (edited ? " (edited)" : "");
    byId("question").textContent = preset?.question ?? "Your scenario";
    fill(byId("summary"), ...withCode(preset?.summary ?? ""));
    showFiles(project, (files) => this.#change({ ...this.#project, files }));
    this.#panels?.show(project);
    this.#runner.request(project, delayMs);
  }
}

async function start() {
  followTheme(byId("theme"));
  const [presets, saved] = await Promise.all([downloadJson("presets.json"), restore()]);
  await new Workbench(presets, saved).start();
}

start().catch(notifyError);
