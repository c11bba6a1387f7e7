// The files that a project and its result can be saved as.

import { gzipSync, strToU8, zipSync } from "fflate";
import { download } from "../dom.js";
import { askOnce, Session } from "../sim/session.js";
import { fileStem } from "./project.js";

/** @import { Report, TraceFormat } from "../../pkg/gridsched.js" */
/** @import { Project } from "./project.js" */

/** A file was unpacked when it was opened, and kept its name. @param {string} path @param {string} text */
function bytesOf(path, text) {
  return /\.gz$/i.test(path) ? gzipSync(strToU8(text)) : strToU8(text);
}

/**
 * The scenario, or with attached files a ZIP file that has each where the scenario looks for it.
 * @param {Project} project
 */
export async function saveScenario(project) {
  const stem = fileStem(project);
  if (!project.files.length) return download(`${stem}.toml`, project.text);
  const { text, files } = await askOnce("portable", project);
  const entries = [...files, [`${stem}.toml`, text]].map(([path, text]) => [
    path,
    bytesOf(path, text),
  ]);
  const zip = zipSync(Object.fromEntries(entries));
  download(`${stem}.zip`, /** @type {BlobPart} */ (zip));
}

/**
 * @param {Project} project
 * @param {TraceFormat} format
 * @param {string} name
 */
export async function saveTraces(project, format, name) {
  // With a session of its own, the charts stay alive meanwhile.
  const session = new Session(project);
  const bytes = await session.call("writeTraces", format).finally(() => session.close());
  download(name, /** @type {BlobPart} */ (bytes));
}

/**
 * A row for each report and policy, and two columns for each metric.
 * @param {Report[]} reports
 * @param {import("../views/curves.js").Axis} [axis] What differs between the reports.
 */
export function resultsCsv(reports, axis) {
  const all = reports.flatMap(({ results }) => results);
  const names = [...new Set(all.flatMap(({ metrics }) => Object.keys(metrics)))];
  // A spreadsheet would run a cell that starts like a formula.
  const cell = (/** @type {string} */ text) =>
    /^-?[\d.]+$/.test(text)
      ? text
      : `"${text.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;
  const head = ["policy", "label", "runs", ...names.flatMap((name) => [name, `${name}_ci95`])];
  const rows = reports.flatMap(({ results }, point) =>
    results.map(({ policy, label, runs, metrics }) => [
      ...(axis ? [cell(axis.values[point])] : []),
      cell(policy),
      cell(label),
      runs,
      ...names.flatMap((name) => [metrics[name]?.mean, metrics[name]?.ci95]),
    ]),
  );
  const top = (axis ? [axis.label, ...head] : head).map(cell);
  return [top, ...rows].map((row) => `${row.join(",")}\n`).join("");
}
