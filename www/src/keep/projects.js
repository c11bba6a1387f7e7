// Which project this tab shows. It is an entry of the tab's history, so Back and a reload find it,
// and each edit is saved to that project alone.

import { dismiss, notify, notifyError } from "../notice.js";
import { Claim } from "./claim.js";
import { dropDraft, leaveDraft, recoverDrafts } from "./draft.js";
import { fromFragment, isLink } from "./link.js";
import { newId } from "./project.js";
import * as storage from "./storage.js";

/** @import { Project } from "./project.js" */
/** @import { Identified } from "./storage.js" */
/**
 * @typedef {object} Held A project as this tab has it.
 * @property {Identified} project
 * @property {number} revision That of its last save, or 0.
 * @property {Identified} [saved] What was saved then.
 * @property {string} [writing] The text of its latest save, which may still be under way.
 * @property {string} [origin] The text of the example that it began as, for its history.
 * @property {boolean} [isExample] Whether it is one as it came, which needs no saving.
 */
/**
 * @typedef {object} Hooks
 * @property {() => void} onOpen Another project is on show.
 * @property {() => void} onRename The one on show has another name, and perhaps another id.
 */

export class Projects {
  /** @type {Held} */
  #held;
  #claim = new Claim();
  /** Storage is used in order, so that a read sees the edits before it. @type {Promise<unknown>} */
  #queue = Promise.resolve();
  /** What the browser would not save stays within reach of Back. @type {Map<string, Held>} */
  #unsaved = new Map();
  #first;
  #hooks;

  /** @param {Project} first What a new visitor sees. @param {Hooks} hooks */
  constructor(first, hooks) {
    this.#first = first;
    this.#hooks = hooks;
    this.#held = example(first);
  }

  get current() {
    return this.#held.project;
  }

  /** Whether the project on show is the user's own, and not an example as it came. */
  get isOwn() {
    return !this.#held.isExample;
  }

  async start() {
    await this.#inTurn(storage.migrate).catch(() => {});
    await this.#inTurn(recoverDrafts).catch(() => {});
    addEventListener("pagehide", () => {
      const { project, revision, saved, writing, isExample } = this.#held;
      if (isExample || !hasEdits(this.#held)) return;
      leaveDraft(project, revision, project.files !== saved?.files, writing);
    });
    if (!(await this.#followLink())) await this.#return(history.state);
    addEventListener("popstate", async ({ state }) => {
      if (await this.#followLink()) return;
      // A jump within the page makes an entry with no state.
      if (!state) history.replaceState(entryOf(this.#held), "");
      else if (state.id !== this.current.id) await this.#return(state, dismiss);
    });
  }

  /**
   * Shows an example, which is saved once it is edited. If that leaves the user's own work, this
   * tells whether the browser has it.
   * @param {Project} project
   */
  async visit(project) {
    const [left, shown] = [this.#held, example(project)];
    this.#push(shown);
    if (left.isExample) return undefined;
    const all = await this.list().catch(() => []);
    const isKept = !hasEdits(left) && all.some(({ id }) => id === left.project.id);
    if (!isKept) this.#unsaved.set(left.project.id, left);
    return shown === this.#held ? { name: left.project.name, isKept } : undefined;
  }

  /** Saves new projects, and shows the first. @param {Project[]} projects */
  add(...projects) {
    const all = projects.map(fresh);
    for (const held of all.toReversed()) this.#save(held);
    this.#push(all[0]);
  }

  /** @param {string} id */
  async reopen(id) {
    const held = await this.#load(id);
    if (id === this.current.id) {
      // Another tab may have saved it since.
      if (held && held.revision > this.#held.revision && !hasEdits(this.#held)) this.#show(held);
      return;
    }
    if (!held) throw new Error("That project has been deleted.");
    this.#push(held);
  }

  /** @param {Partial<Project>} changes To the project on show. */
  change(changes) {
    this.#held.project = { ...this.current, ...changes, id: this.current.id };
    this.#save(this.#held);
  }

  list() {
    return this.#inTurn(storage.list);
  }

  /** @param {string} id @param {string} wanted */
  async rename(id, wanted) {
    if (id === this.current.id && !this.isOwn) this.#save(this.#held);
    const name = await this.#inTurn(() => storage.rename(id, wanted));
    if (id === this.current.id) this.#relabel(this.#held, { name });
  }

  /** @param {string} id */
  async remove(id) {
    await this.#inTurn(() => storage.remove(id));
    this.#unsaved.delete(id);
    if (id === this.current.id) await this.#return(null);
  }

  /** Returns whether the address held a link that could be opened. */
  async #followLink() {
    if (!isLink(location.hash)) return false;
    const held = await fromFragment(location.hash).then(fresh, notifyError);
    if (!held) return false;
    // From here it is kept like any other, and a reload must not open it anew.
    history.replaceState(entryOf(held), "", plainAddress());
    dismiss();
    this.#save(held);
    this.#show(held);
    return true;
  }

  /**
   * Shows the project of an entry of the tab's history, or else the latest.
   * @param {{ id: string, example?: Identified } | null} entry
   * @param {() => void} [before]
   */
  async #return(entry, before) {
    const asked = history.state?.id;
    const stored = entry && (await this.#load(entry.id));
    const own = stored ?? (entry?.example && example(entry.example, entry.id));
    const [latest] = own ? [] : await this.list().catch(() => []);
    const held = own ?? (latest && (await this.#load(latest.id))) ?? example(this.#first);
    // The user may have gone on meanwhile.
    if (history.state?.id !== asked) return;
    before?.();
    if (!own) history.replaceState(entryOf(held), "");
    if (entry && !own) notify(`That project is no longer kept here. This is ${held.project.name}.`);
    this.#show(held);
  }

  /** @param {string} id @returns {Promise<Held | undefined>} */
  async #load(id) {
    const found = await this.#inTurn(() => storage.load(id)).catch(() => undefined);
    return this.#unsaved.get(id) ?? (found && { ...found, saved: found.project });
  }

  /** @param {Held} held */
  #push(held) {
    history.pushState(entryOf(held), "", plainAddress());
    scrollTo(0, 0);
    dismiss();
    this.#show(held);
  }

  /** @param {Held} held */
  #show(held) {
    this.#held = held;
    this.#inTurn(() => this.#claim.take(held.project.id));
    this.#hooks.onOpen();
  }

  /** @param {Held} held */
  #save(held) {
    held.isExample = false;
    this.#inTurn(() => this.#write(held)).catch(() => {
      this.#unsaved.set(held.project.id, held);
      notify("This browser would not save your work. Export it to keep it.", { error: true });
    });
  }

  /**
   * A project that another tab has open, or has changed, goes on here as a copy.
   * @param {Held} held
   * @returns {Promise<void>}
   */
  async #write(held) {
    const { project, revision, saved } = held;
    if (project === saved) return;
    const isFree = !revision || (await this.#claim.take(project.id));
    held.writing = project.text;
    const record =
      isFree &&
      (await storage.save(project, revision, project.files !== saved?.files, held.origin));
    if (record) {
      Object.assign(held, { revision: record.revision, saved: project });
      this.#unsaved.delete(project.id);
      if (!hasEdits(held)) dropDraft(project.id);
      if (record.name !== project.name) this.#relabel(held, { name: record.name });
      return;
    }
    Object.assign(held, { revision: 0, saved: undefined });
    this.#relabel(held, { id: newId() });
    await this.#write(held);
    if (held !== this.#held) return;
    history.replaceState(entryOf(held), "");
    await this.#claim.take(held.project.id);
    notify(`Another tab is using ${project.name}, so your edits here are in ${held.project.name}.`);
  }

  /** @param {Held} held @param {{ id?: string, name?: string }} label */
  #relabel(held, label) {
    held.project = { ...held.project, ...label };
    if (held === this.#held) this.#hooks.onRename();
  }

  /** @template T @param {() => Promise<T>} work */
  #inTurn(work) {
    const result = this.#queue.then(work);
    this.#queue = result.catch(() => {});
    return result;
  }
}

/** @param {Project} project @returns {Held} */
function fresh(project) {
  return { project: { ...project, id: newId() }, revision: 0 };
}

/** @param {Project} project @returns {Held} */
function example(project, id = newId()) {
  return { project: { ...project, id }, revision: 0, isExample: true, origin: project.text };
}

/** Whether it differs from what was saved. A new name is saved apart. @param {Held} held */
function hasEdits({ project, saved }) {
  const parts = /** @type {const} */ (["text", "files", "logs", "reading", "goal"]);
  return parts.some((part) => project[part] !== saved?.[part]);
}

/** An example is in no storage, so its entry holds it. @param {Held} held */
function entryOf({ project, isExample }) {
  return { id: project.id, example: isExample ? project : undefined };
}

function plainAddress() {
  return location.pathname + location.search;
}
