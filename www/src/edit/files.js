// Takes files and folders from a picker or a drop, and lists those that are attached.

import { button, byId, fill, html } from "../dom.js";
import { quantity } from "../format.js";
import { notifyError } from "../notice.js";

/** @import { Project } from "../keep/project.js" */

const MOST_FILES = 5000;

/** @param {number} files */
export function checkCount(files) {
  if (files <= MOST_FILES) return;
  const most = MOST_FILES.toLocaleString("en");
  throw new Error(`The page takes ${most} files at once. Open fewer, or use the command line.`);
}

/** Whether a path within a folder or a ZIP file is one such as `.git/config`. @param {string} path */
export function isHidden(path) {
  // That is where pytest-split keeps the times of tests.
  if (/(^|[/\\])\.test_durations$/.test(path) && !isHidden(path.replace(/\.\w+$/, "")))
    return false;
  return /(^|[/\\])\.(?!\.?[/\\])/.test(path);
}

/**
 * Adds the files at and below `entry` to `found`, each named by its path.
 * @param {FileSystemEntry} entry
 * @param {File[]} found
 */
async function collect(entry, found) {
  if (entry.isFile) {
    /** @type {File} */
    const file = await new Promise((...ends) =>
      /** @type {FileSystemFileEntry} */ (entry).file(...ends),
    );
    return checkCount(found.push(new File([file], entry.fullPath.slice(1))));
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((...ends) => reader.readEntries(...ends));
    if (!batch.length) return;
    for (const child of batch) if (!isHidden(child.name)) await collect(child, found);
  }
}

/** @param {DataTransfer} transfer */
async function dropped({ items }) {
  // The items are gone once the event is over.
  const tops = [...items].map((item) => ({
    entry: item.webkitGetAsEntry(),
    file: item.getAsFile(),
  }));
  /** @type {File[]} */
  const found = [];
  for (const { entry, file } of tops) {
    if (entry?.isDirectory) await collect(entry, found);
    else if (file) found.push(file);
  }
  return found;
}

/** @param {FileList} files */
function picked(files) {
  const shown = [...files].filter(
    (file) => !isHidden(file.webkitRelativePath.replace(/.*?\//, "")),
  );
  return shown.map((file) => new File([file], file.webkitRelativePath || file.name));
}

/** @param {(files: File[]) => void} onFiles Those in a folder are named by their paths. */
export function acceptFiles(onFiles) {
  byId("open").onclick = () => byId("picker").click();
  for (const id of ["picker", "folder-picker"]) {
    /** @type {HTMLInputElement} */
    const picker = byId(id);
    picker.onchange = () => {
      if (picker.files?.length) onFiles(picked(picker.files));
      picker.value = "";
    };
  }

  /** @param {DragEvent} event */
  const follow = (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    event.stopPropagation();
    document.body.classList.toggle("dropping", event.type === "dragover");
    if (event.type === "drop") dropped(event.dataTransfer).then(onFiles, notifyError);
  };
  // Captured, or the editor would paste a file that is dropped on it.
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    addEventListener(type, follow, { capture: true });
  }
}

/**
 * @param {Project} project
 * @param {(file: Project["files"][number]) => void} onRemove
 */
export function showFiles({ files }, onRemove) {
  const rows = files.map((file) => {
    const [name, text] = file;
    const remove = () => onRemove(file);
    return html(
      "div",
      { class: "row" },
      html("code", {}, name),
      html("span", { class: "muted" }, quantity("bytes", text.length)),
      button("Remove", remove, { class: "quiet", "aria-label": `Remove ${name}` }),
    );
  });
  const advice =
    "Drop files or a folder anywhere on the page: a log, a scenario, a workflow, a SimGrid platform " +
    "with its profiles, a table of run times, costs or jobs, or a ZIP file of these. " +
    "Nothing leaves this browser.";
  byId("files-tab").textContent = files.length ? `Files (${files.length})` : "Files";
  const choose = html(
    "div",
    { class: "row wrap" },
    button("Choose files", () => byId("picker").click()),
    button("Choose a folder", () => byId("folder-picker").click()),
  );
  fill(byId("files"), html("p", { class: "muted" }, advice), ...rows, choose);
}
