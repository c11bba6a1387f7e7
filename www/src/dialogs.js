// The dialogs behind Questions, Share and Export.

import { button, byId, download, fill, html, withCode } from "./dom.js";
import { resultsCsv, saveScenario, saveTraces } from "./keep/export.js";
import { toFragment } from "./keep/link.js";
import { fileStem, scenarioArgument } from "./keep/project.js";
import { notifyError } from "./notice.js";
import { askOnce } from "./sim/session.js";
import { logFiles, questionOf } from "./views/log.js";
import { copyable } from "./views/parts.js";

/** @import { Preset } from "../pkg/gridsched.js" */
/** @import { Project } from "./keep/project.js" */

/** @type {HTMLDialogElement} */
export const dialog = byId("dialog");

/** @param {string} heading @param {import("./dom.js").Child[]} content */
export function showDialog(heading, ...content) {
  const close = button("×", () => dialog.close(), { class: "quiet", "aria-label": "Close" });
  const top = html("div", { class: "row" }, html("h2", { id: "dialog-title" }, heading), close);
  fill(dialog, top, ...content).showModal();
}

/**
 * A button that is busy until its work is done.
 * @param {string} text
 * @param {() => unknown} work
 */
function action(text, work) {
  const element = button(text, async () => {
    if (element.ariaBusy) return;
    [element.ariaBusy, element.textContent] = ["true", `${text}…`];
    try {
      await work();
    } catch (error) {
      dialog.close();
      notifyError(error);
    }
    [element.ariaBusy, element.textContent] = [null, text];
  });
  return element;
}

/** @param {Preset[]} presets @param {(preset: Preset) => void} onPick */
export function showGallery(presets, onPick) {
  /** @param {Preset} preset */
  const card = (preset) => {
    const onclick = () => (dialog.close(), onPick(preset));
    const parts = [html("b", {}, preset.name), html("span", {}, ...withCode(preset.summary))];
    return html("button", { type: "button", onclick }, ...parts);
  };
  const groups = [...new Set(presets.map(({ question }) => question))].flatMap((question) => [
    html("h3", {}, question),
    html("div", { class: "gallery" }, ...presets.filter((p) => p.question === question).map(card)),
  ]);
  showDialog("What do you want to know?", ...groups);
}

/** @param {Project} project */
export async function showLink(project) {
  const inUse = new Set(project.files.length ? await askOnce("namesInUse", project) : []);
  const files = project.files.filter(([name]) => inUse.has(name));
  const fragment = await toFragment({ ...project, files });
  const names = files.map(([name]) => html("li", {}, html("code", {}, name)));
  const listed = files.length > 0 && html("ul", { class: "file-names" }, ...names);
  if (!fragment) {
    const text =
      "This project is too long for a link. " +
      "Send it as a download instead: dropped on this page, it gives the same result.";
    const save = action("Download", () => saveScenario(project));
    return showDialog("Share", html("p", {}, text), listed, html("div", {}, save));
  }
  const link = new URL(fragment, location.href).href;

  const box = html("input", { readonly: true, value: link, "aria-label": "Link" });
  box.onfocus = () => box.select();
  const holds = listed
    ? "the scenario and all the text of these files:"
    : "the scenario and no file.";
  const text = `This link reruns the same result. It holds ${holds}`;
  showDialog("Share", html("p", {}, text), listed, copyable(box, link));
}

/**
 * @param {Project} project
 * @param {Preset[]} presets
 * @param {import("./runner.js").Result | undefined} latest
 */
export function showExports(project, presets, latest) {
  const stem = fileStem(project);
  const command = `gridsched run ${scenarioArgument(project, presets)}`;
  /** @param {HTMLElement[]} buttons */
  const row = (...buttons) => html("div", { class: "row wrap" }, ...buttons);
  const result =
    latest?.project.text === project.text && latest.project.files === project.files
      ? latest
      : undefined;
  const results = result
    ? row(
        action("Results as JSON", () => download(`${stem}-results.json`, result.json)),
        action("Results as CSV", () =>
          download(`${stem}-results.csv`, resultsCsv([result.report])),
        ),
        action("Trace as CSV", () => saveTraces(project, "csv", `${stem}-trace.csv`)),
        action("Trace for Perfetto", () => saveTraces(project, "chrome", `${stem}-trace.json`)),
        action("Gantt charts as SVG", () => saveTraces(project, "svg", `${stem}-gantt.svg`)),
      )
    : html("p", { class: "muted" }, "There are none until this scenario has run.");
  const scenario = project.files.length ? "Scenario and files as ZIP" : "Scenario as TOML";
  const saveReport = async () => {
    const question = { ...questionOf(project), ...project.goal };
    download(`${stem}-report.html`, await askOnce("htmlReport", question, logFiles(project)));
  };
  const report = project.logs?.length ? [action("Report on the log as HTML", saveReport)] : [];
  showDialog(
    "Export",
    row(
      ...report,
      action(scenario, () => saveScenario(project)),
    ),
    html("h3", {}, "Results"),
    results,
    html("h3", {}, "The same numbers in a terminal"),
    copyable(html("pre", {}, command), command),
  );
}
