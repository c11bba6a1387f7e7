// The projects in this browser's IndexedDB. Each has three entries: its record, its files and its
// earlier texts. Every change is one transaction, so no tab sees one project's text with another's files.

import { createStore, promisifyRequest as done } from "idb-keyval";
import { newId, wellFormed } from "./project.js";

/** @import { Project } from "./project.js" */
/** @typedef {Project & { id: string }} Identified */
/**
 * @typedef {Omit<Identified, "files"> & {
 *   version: number, fileNames: string[], revision: number, savedAt: number, earlier: number
 * }} Stored `revision` counts its saves, and `earlier` its earlier texts.
 */
/** @typedef {{ savedAt: number, text: string }} Earlier */

const VERSION = 2;
/** A text that stood this long before it was changed goes into the history. */
const PAUSE_MS = 3000;
const MOST_EARLIER = 50;
const MOST_EARLIER_CHARACTERS = 5e6;

// Copies of the page under other paths of one origin keep their own.
const PATH = new URL(".", location.href).pathname;
const database = createStore("keyval-store", "keyval");

/** @param {"project" | "files" | "history"} part @param {string} id */
const keyOf = (part, id) => `gridsched:v${VERSION}:${PATH}:${part}:${id}`;

/**
 * @template T
 * @param {IDBTransactionMode} mode
 * @param {(store: IDBObjectStore) => Promise<T>} work
 */
function transact(mode, work) {
  return database(mode, async (store) => {
    const [result] = await Promise.all([work(store), done(store.transaction)]);
    return result;
  });
}

/** @param {IDBObjectStore} store @returns {Promise<Stored[]>} */
function records(store) {
  return done(store.getAll(IDBKeyRange.bound(keyOf("project", ""), keyOf("project", "\uffff"))));
}

/** @param {IDBObjectStore} store @param {string} name @param {string} id */
async function freeName(store, name, id) {
  const others = (await records(store)).filter((record) => record.id !== id);
  const taken = new Set(others.map((record) => record.name));
  const stem = name.replace(/ \(\d{1,3}\)$/, "");
  let free = name;
  for (let number = 2; taken.has(free); number++) free = `${stem} (${number})`;
  return free;
}

/** The latest first. */
export async function list() {
  return (await transact("readonly", records)).sort((a, b) => b.savedAt - a.savedAt);
}

/** @param {string} id */
export function load(id) {
  return transact("readonly", async (store) => {
    /** @type {Stored | undefined} */
    const record = await done(store.get(keyOf("project", id)));
    const project = wellFormed({ ...record, files: await done(store.get(keyOf("files", id))) });
    return record && project && { project: { ...project, id }, revision: record.revision };
  });
}

/** The oldest first. @param {string} id @returns {Promise<Earlier[]>} */
export function earlierTexts(id) {
  return transact("readonly", async (store) => (await done(store.get(keyOf("history", id)))) ?? []);
}

/**
 * Saves a project, unless another tab has done so since `revision`.
 * @param {Identified} project
 * @param {number} revision 0 for a new one.
 * @param {boolean} withFiles They can be large, so they are written only when they change.
 * @param {string} [origin] The text that a new project was edited from, which begins its history.
 */
export function save(project, revision, withFiles, origin) {
  return transact("readwrite", (store) => write(store, project, revision, withFiles, origin));
}

/**
 * @param {IDBObjectStore} store
 * @param {Identified} project
 * @param {number} revision
 * @param {boolean} withFiles
 * @param {string} [origin]
 */
async function write(store, { files, ...project }, revision, withFiles, origin = project.text) {
  const { id } = project;
  /** @type {Stored | undefined} */
  const old = await done(store.get(keyOf("project", id)));
  if (old && old.revision !== revision) return undefined;
  const last = old ?? { id, text: origin, savedAt: Date.now(), earlier: 0 };
  const isStep =
    last.text !== project.text && (!last.earlier || Date.now() - last.savedAt > PAUSE_MS);
  /** @type {Stored} */
  const record = {
    ...project,
    version: VERSION,
    name: old?.name ?? (await freeName(store, project.name, id)),
    fileNames: files.map(([name]) => name),
    revision: revision + 1,
    savedAt: Date.now(),
    earlier: isStep ? await remember(store, last) : last.earlier,
  };
  store.put(record, keyOf("project", id));
  if (withFiles || !old) store.put(files, keyOf("files", id));
  return record;
}

/**
 * Adds a text to its project's history, which always keeps the first, and returns their number.
 * @param {IDBObjectStore} store
 * @param {Earlier & { id: string }} record
 */
async function remember(store, { id, savedAt, text }) {
  /** @type {Earlier[]} */
  const all = [...((await done(store.get(keyOf("history", id)))) ?? []), { savedAt, text }];
  const size = () => all.reduce((sum, { text }) => sum + text.length, 0);
  while (all.length > MOST_EARLIER || (all.length > 2 && size() > MOST_EARLIER_CHARACTERS)) {
    all.splice(1, 1);
  }
  store.put(all, keyOf("history", id));
  return all.length;
}

/** Returns the name that it got, which no other has. @param {string} id @param {string} wanted */
export function rename(id, wanted) {
  return transact("readwrite", async (store) => {
    const name = await freeName(store, wanted, id);
    const record = await done(store.get(keyOf("project", id)));
    if (record) store.put({ ...record, name }, keyOf("project", id));
    return name;
  });
}

/** @param {string} id */
export function remove(id) {
  return transact("readwrite", async (store) => {
    for (const part of /** @type {const} */ (["project", "files", "history"])) {
      store.delete(keyOf(part, id));
    }
  });
}

/** Makes a project of the one scenario that version 1, of release 0.1.0, kept. */
export function migrate() {
  return transact("readwrite", async (store) => {
    const keys = ["scenario", "files"].map((part) => `gridsched:v1:${PATH}:${part}`);
    const [scenario, files = []] = await Promise.all(keys.map((key) => done(store.get(key))));
    const project = wellFormed({ ...scenario, files });
    if (!project) return;
    await write(store, { ...project, id: newId() }, 0, true);
    for (const key of keys) store.delete(key);
  });
}
