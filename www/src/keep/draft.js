// Edits that IndexedDB had not taken when the page was closed. Only `localStorage` can be written
// at that moment, so they wait there for the next visit.

import { newId, wellFormed } from "./project.js";
import * as storage from "./storage.js";

/** @import { Identified } from "./storage.js" */

const PREFIX = `gridsched:draft:${new URL(".", location.href).pathname}:`;

/**
 * @param {Identified} project
 * @param {number} revision The last that this tab saved, or 0.
 * @param {boolean} withFiles Whether they have changed since.
 * @param {string | undefined} writing The text of a save that is under way, which may yet succeed.
 */
export function leaveDraft({ files, ...project }, revision, withFiles, writing) {
  const draft = { project: withFiles ? { ...project, files } : project, revision, writing };
  try {
    localStorage.setItem(PREFIX + project.id, JSON.stringify(draft));
  } catch {
    // The files are too large, or storage is blocked.
  }
}

/** @param {string} id */
export function dropDraft(id) {
  try {
    localStorage.removeItem(PREFIX + id);
  } catch {
    // Storage is blocked, so there is none.
  }
}

/** Saves each draft to its project, or as a copy if another tab has changed that since. */
export async function recoverDrafts() {
  for (const key of Object.keys(localStorage).filter((key) => key.startsWith(PREFIX))) {
    const { project: edits, revision, writing } = JSON.parse(localStorage.getItem(key) ?? "{}");
    const id = key.slice(PREFIX.length);
    const stored = await storage.load(id);
    const project = wellFormed({ files: stored?.project.files, ...edits });
    const isSaved = JSON.stringify(project) === JSON.stringify(wellFormed(stored?.project));
    if (project && !isSaved) {
      const wasWritten = stored?.revision === revision + 1 && stored?.project.text === writing;
      const record = await storage.save({ ...project, id }, revision + Number(wasWritten), true);
      if (!record) await storage.save({ ...project, id: newId() }, 0, true);
    }
    localStorage.removeItem(key);
  }
}
