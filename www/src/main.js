// Wires the page together. It shows one project, and every edit to that ends in `change`.

import { byId, fill, withCode } from "./dom.js";
import { noteEdit, notify, notifyError } from "./notice.js";
import { showExports, showGallery, showLink } from "./dialogs.js";
import { acceptFiles, showFiles } from "./edit/files.js";
import { Panels } from "./edit/panels.js";
import { Tabs } from "./edit/tabs.js";
import { announce, openFiles } from "./keep/import.js";
import { showProjects } from "./keep/list.js";
import { fromPreset, presetOf, withFiles } from "./keep/project.js";
import { Projects } from "./keep/projects.js";
import { download, downloadJson } from "./network.js";
import { Runner } from "./runner.js";
import { followTheme } from "./theme.js";
import { LogView } from "./views/log.js";
import { showPapers } from "./views/papers.js";

/** @import { Diagnostic, Preset, Use } from "../pkg/gridsched.js" */
/** @import { Project } from "./keep/project.js" */

const TYPING_PAUSE_MS = 250;
const FIRST_PRESET = "unequal-clusters";
const SAMPLE_LOG = "sample.joblog";

class Workbench {
  /** @type {Panels | undefined} */
  #panels;
  /** @type {Diagnostic | undefined} */
  #fault;
  #tabs = new Tabs(byId("scenario"));
  #log = new LogView(byId("log"), (changes) => this.#change(changes));
  /** The projects with a log whose scenario the user has asked for, by id. @type {Set<unknown>} */
  #unfolded = new Set();
  #runner;
  #presets;
  #projects;

  /** @param {Preset[]} presets */
  constructor(presets) {
    const [first] = presets.filter(({ name }) => name === FIRST_PRESET);
    this.#presets = presets;
    this.#projects = new Projects(fromPreset(first), {
      onOpen: () => this.#show(),
      onRename: () => this.#showText(),
    });
    this.#runner = new Runner({
      onFault: (fault) => this.#panels?.mark((this.#fault = fault)),
      goTo: (place) => {
        this.#tabs.select("toml");
        this.#panels?.editor.goTo(place);
      },
    });
  }

  get #project() {
    return this.#projects.current;
  }

  async start() {
    const presets = this.#presets;
    await this.#projects.start();
    byId("browse").onclick = () => showGallery(presets, (preset) => this.#open(fromPreset(preset)));
    byId("papers").onclick = () =>
      showPapers(presets, (project) => this.#open(project)).catch(notifyError);
    byId("projects").onclick = () => showProjects(this.#projects).catch(notifyError);
    byId("share").onclick = () => showLink(this.#project).catch(notifyError);
    byId("export").onclick = () => showExports(this.#project, presets, this.#runner.result);
    byId("sample-log").onclick = () => this.#openSample().catch(notifyError);
    byId("unfold").onclick = () => {
      this.#unfolded.add(this.#project.id);
      this.#show();
      byId("run").focus();
      byId("scenario-heading").scrollIntoView();
    };
    acceptFiles((files) => this.#import(files).catch(notifyError));

    const kinds = await downloadJson("kinds.json");
    this.#panels = new Panels(kinds, presets, (text, typed) =>
      this.#change({ text }, typed ? TYPING_PAUSE_MS : 0),
    );
    this.#panels.show(this.#project);
    this.#panels.mark(this.#fault);
  }

  /**
   * @param {File[]} files
   * @param {Project} present The project that they are opened with.
   * @param {Use} [use] Without it, the simulator chooses.
   */
  async #import(files, present = this.#project, use) {
    const opened = await this.#runner.whileOpening(files, openFiles(files, present, use));
    const { projects, completes } = opened;
    const isUnchanged = this.#project.id === present.id && this.#project.files === present.files;
    if (completes && isUnchanged) this.#change({ files: projects[0].files });
    else if (projects.length) this.#projects.add(...projects);
    announce(opened, use ? undefined : (other) => this.#import(files, present, other));
  }

  async #openSample() {
    const file = new File([await (await download(SAMPLE_LOG)).blob()], SAMPLE_LOG);
    const opening = openFiles([file], this.#project, "replay");
    this.#open((await this.#runner.whileOpening([file], opening)).projects[0]);
  }

  /** Shows an example, and says where the user's own work went. @param {Project} example */
  async #open(example) {
    const left = await this.#projects.visit(example);
    if (!left) return;
    const text = left.isKept
      ? `${left.name} is kept under Projects.`
      : `${left.name} is not saved in this browser. Go back and export it to keep it.`;
    notify(text, { error: !left.isKept, action: ["Back", () => history.back()] });
  }

  /** @param {Project["files"][number]} file */
  #removeFile(file) {
    const { files, logs } = this.#project;
    const others = files.filter((other) => other !== file);
    this.#change(withFiles(this.#project, others));
    const undo = () => this.#change({ files, logs });
    notify(`Removed ${file[0]}.`, { action: ["Undo", undo], untilEdit: true });
  }

  /** @param {Partial<Project>} changes @param {number} delayMs */
  #change(changes, delayMs = 0) {
    noteEdit();
    this.#projects.change(changes);
    this.#show(delayMs);
  }

  #show(delayMs = 0) {
    this.#showText();
    showFiles(this.#project, (file) => this.#removeFile(file));
    this.#log.show(this.#project);
    const hasLog = Boolean(this.#project.logs?.length);
    const isFolded = hasLog && !this.#unfolded.has(this.#project.id);
    document.body.classList.toggle("with-log", hasLog);
    document.body.classList.toggle("log-only", isFolded);
    if (isFolded) this.#runner.rest();
    else this.#runner.request(this.#project, delayMs);
  }

  #showText() {
    const project = this.#project;
    const preset = presetOf(project, this.#presets);
    const edited = preset?.name === project.name && preset.text !== project.text;
    document.title = `${project.name} · gridsched`;
    byId("scenario-name").textContent = project.name + (edited ? " (edited)" : "");
    const hasLog = Boolean(project.logs?.length);
    const own = hasLog ? "What would make this run faster?" : "Your scenario";
    byId("question").textContent = preset?.question ?? own;
    byId("invitation").hidden = hasLog;
    // A description tells what the preset's own values give.
    fill(byId("summary"), ...withCode(preset?.text === project.text ? preset.summary : ""));
    this.#panels?.show(project);
  }
}

async function start() {
  followTheme(byId("theme"));
  await new Workbench(await downloadJson("presets.json")).start();
}

start().catch(notifyError);
