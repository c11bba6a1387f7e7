// The files that a project and its result can be saved as.

import { download } from "../dom.js";
import { Session } from "../sim/session.js";
import { attached, fileStem } from "./project.js";

/** @import { Report, TraceFormat } from "../../pkg/gridsched.js" */
/** @import { Project } from "./project.js" */

/**
 * Asks a session of its own, so that the charts stay alive meanwhile.
 * @template T
 * @param {Project} project
 * @param {(session: Session) => Promise<T>} ask
 */
async function apart(project, ask) {
  const session = new Session(project);
  try {
    return await ask(session);
  } finally {
    session.close();
  }
}

/**
 * The scenario, or with attached files a ZIP file that has each where the scenario looks for it.
 * @param {Project} project
 */
export async function saveScenario(project) {
  const stem = fileStem(project);
  if (!project.files.length) return download(`${stem}.toml`, project.text);
  const { strToU8, zipSync } = await import("fflate");
  const names = project.files.map(([name]) => name);
  const paths = await apart(project, (session) => session.call("paths")).catch(() => names);
  const entries = paths.map((path) => [
    path.replace(/^.*\.\.[/\\]|^(\.?\/)+/, ""),
    strToU8(attached(project, path) ?? ""),
  ]);
  const zip = zipSync({ ...Object.fromEntries(entries), [`${stem}.toml`]: strToU8(project.text) });
  download(`${stem}.zip`, /** @type {BlobPart} */ (zip));
}

/**
 * @param {Project} project
 * @param {TraceFormat} format
 * @param {string} name
 */
export async function saveTraces(project, format, name) {
  const bytes = await apart(project, (session) => session.call("writeTraces", format));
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
