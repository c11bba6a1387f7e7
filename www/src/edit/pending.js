// Edits made in the form before the simulator, which writes them, has arrived. They are stored by
// project, so they outlast a reload or a visit to another.

/** @import { Project } from "../keep/project.js" */
/** @import { Path } from "./values.js" */
/** @typedef {[path: Path, value: string]} Edit */

/** For a browser that stores nothing. @type {Map<string | undefined, Edit[]>} */
const inMemory = new Map();

/** @param {Project} project @returns {Edit[]} */
export function pendingEdits({ id }) {
  try {
    return inMemory.get(id) ?? JSON.parse(localStorage.getItem(`pending ${id}`) ?? "[]");
  } catch {
    return [];
  }
}

/** @param {Project} project @param {Edit[]} edits */
export function setPendingEdits({ id }, edits) {
  inMemory.set(id, edits);
  try {
    if (edits.length) localStorage.setItem(`pending ${id}`, JSON.stringify(edits));
    else localStorage.removeItem(`pending ${id}`);
  } catch {
    // They last as long as the page does.
  }
}
