// The dialog behind Projects: to open, rename or delete one, or to go back in its history.

import { dialog, showDialog } from "../dialogs.js";
import { button, fill, html } from "../dom.js";
import { notifyError } from "../notice.js";
import { earlierTexts, load } from "./storage.js";

/** @import { Projects } from "./projects.js" */
/** @import { Stored } from "./storage.js" */
/** @typedef {Pick<Stored, "id" | "name"> & Partial<Stored>} Listed */

const MOST_FILES_NAMED = 3;
const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** @param {Promise<unknown>} work */
function orFail(work) {
  return work.catch((error) => (dialog.close(), notifyError(error)));
}

/** @param {Projects} projects @param {string} [focused] The id of the one to put the keyboard on. */
export async function showProjects(projects, focused) {
  /** @type {Listed[]} */
  const all = await projects.list();
  if (all.every(({ id }) => id !== projects.current.id)) all.unshift(projects.current);
  const rows = all.map((listed) => row(projects, listed));
  const text =
    "Whatever you open becomes a project, saved in this browser as you edit. " +
    "Export one to keep it elsewhere.";
  showDialog(
    "Projects",
    html("p", { class: "muted" }, text),
    html("ul", { class: "kept" }, ...rows),
  );
  rows[all.findIndex(({ id }) => id === focused)]?.querySelector("button")?.focus();
}

/** @param {Listed} listed */
function describe({ savedAt, fileNames = [] }) {
  if (!savedAt) return "An example, saved once you edit it";
  const files = fileNames.length > MOST_FILES_NAMED ? [`${fileNames.length} files`] : fileNames;
  return [TIME.format(savedAt), files.join(", ")].filter(Boolean).join(" · ");
}

/** @param {Projects} projects @param {Listed} listed */
function row(projects, listed) {
  const { id, name } = listed;
  const item = html("li", { "aria-current": id === projects.current.id && "true" });
  /** @param {Promise<unknown>} work */
  const thenList = (work) => orFail(work.then(() => showProjects(projects, id)));
  /** @param {string} text @param {() => unknown} onclick */
  const tool = (text, onclick) =>
    button(text, onclick, { class: "quiet", "aria-label": `${text} ${name}` });
  const cancel = button("Cancel", () => show().querySelector("button")?.focus());

  const rename = () => {
    const box = html("input", { value: name, maxlength: 100, "aria-label": "Name" });
    /** @param {Event} event */
    const onsubmit = (event) => {
      event.preventDefault();
      thenList(projects.rename(id, box.value.trim() || name));
    };
    fill(item, html("form", { class: "row", onsubmit }, box, html("button", {}, "Save"), cancel));
    box.focus();
    box.select();
  };
  // Cancel takes the place of Delete, so a double click deletes nothing.
  const confirm = () => {
    const question = html("p", {}, "Delete ", html("b", {}, name), ", its files and its history?");
    const yes = button("Delete", () => thenList(projects.remove(id)), { class: "danger" });
    fill(item, question, html("div", { class: "row" }, yes, cancel));
    cancel.focus();
  };
  const show = () => {
    const open = () => orFail(projects.reopen(id).then(() => dialog.close()));
    const title = html("div", {}, button(name, open, { class: "quiet name" }));
    title.append(html("p", { class: "help" }, describe(listed)));
    const tools = [
      Boolean(listed.earlier) && tool("History", () => orFail(showHistory(projects, listed))),
      tool("Rename", rename),
      Boolean(listed.savedAt) && tool("Delete", confirm),
    ];
    return fill(item, title, html("div", { class: "row" }, ...tools));
  };
  return show();
}

/** How a text differs from the next, by its first line that does. @param {string} text @param {string} next */
function difference(text, next) {
  const [old, now] = [text, next].map((it) => it.split("\n").filter((line) => line.trim()));
  let [from, common] = [0, 0];
  while (from < old.length && old[from] === now[from]) from++;
  const most = Math.min(old.length, now.length) - from;
  while (common < most && old.at(-1 - common) === now.at(-1 - common)) common++;
  const [verb, line] = from + common < old.length ? ["Had ", old[from]] : ["Lacked ", now[from]];
  return line ? [verb, html("code", {}, line.slice(0, 80))] : ["Differed in empty lines"];
}

/** @param {Projects} projects @param {Listed} listed */
async function showHistory(projects, { id, name }) {
  const [earlier, found] = await Promise.all([earlierTexts(id), load(id)]);
  if (!found) throw new Error("That project has been deleted.");
  const rows = earlier.map(({ savedAt, text }, at) => {
    const when = TIME.format(savedAt);
    const open = () => {
      dialog.close();
      projects.add({ ...found.project, text });
    };
    const summary = difference(text, (earlier[at + 1] ?? found.project).text);
    const title = html("div", {}, html("b", {}, when), html("p", { class: "help" }, ...summary));
    return html(
      "li",
      {},
      title,
      button("Open", open, { "aria-label": `Open as it was on ${when}` }),
    );
  });
  showDialog(
    `History of ${name}`,
    html("p", { class: "muted" }, "An earlier text opens as a new project, with this one's files."),
    html("ul", { class: "kept" }, ...rows.reverse()),
    html(
      "div",
      {},
      button("All projects", () => orFail(showProjects(projects, id))),
    ),
  );
}
