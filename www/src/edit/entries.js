// Finds a new entry for a list, which the simulator accepts.

import { editScenario, pathAt } from "../../pkg/gridsched.js";
import { SCENARIO_FILE } from "../keep/project.js";
import { Refused } from "../sim/engine.js";
import { askOnce } from "../sim/session.js";
import { isTable, literal, read, valueAt } from "./values.js";

/** @import { Diagnostic } from "../../pkg/gridsched.js" */
/** @import { Project } from "../keep/project.js" */
/** @import { Path } from "./values.js" */

/**
 * The scenario's text with the first of `candidates` that fits, at the end of the list at `path`.
 * If none fits, this fails with the last one's fault, unless the user can mend that: if it lies in
 * the entry's own keys, or the scenario had a fault already.
 * @param {Project} project
 * @param {Path} path
 * @param {unknown[]} candidates
 */
export async function withEntry(project, path, candidates) {
  const entries = valueAt(read(project.text), path) ?? [];
  const at = [...path, entries.length].join(".");
  let text = project.text;
  let fault;
  for (const candidate of candidates) {
    text = editScenario(project.text, [`${at}=${literal(candidate)}`]);
    fault = await faultOf({ ...project, text });
    // An example cannot know the scenario's hosts or tasks, but the fault in it names one.
    const known = /^(?:did you mean|use one of) `(.*?)`/.exec(fault?.help ?? "")?.[1];
    if (known && keyOf(fault, text).startsWith(`${at}.`)) {
      text = editScenario(text, [`${keyOf(fault, text)}=${literal(known)}`]);
      fault = await faultOf({ ...project, text });
    }
    if (!fault) return text;
  }
  if (!fault || keyOf(fault, text).startsWith(`${at}.`) || (await faultOf(project))) return text;
  throw new Refused(fault);
}

/** @param {Project} project @returns {Promise<Diagnostic | undefined>} */
async function faultOf(project) {
  try {
    await askOnce("load", project);
  } catch (error) {
    if (error instanceof Refused) return error.fault;
    throw error;
  }
}

/** @param {Diagnostic | undefined} fault @param {string} text */
function keyOf(fault, text) {
  const place = fault?.place;
  if (place?.file !== SCENARIO_FILE) return "";
  return pathAt(text, place.span.start, place.span.end)?.join(".") ?? "";
}

/**
 * Gives an entry a name that no other has: `lab2` after `lab`, and `t4` after `t3`.
 * @param {unknown} entry
 * @param {Record<string, unknown>[]} others
 */
export function renamed(entry, others) {
  const key = isTable(entry) && ["id", "name"].find((key) => typeof entry[key] === "string");
  if (!key) return entry;
  const taken = new Set(others.map((other) => other[key]));
  let name = String(entry[key]);
  while (taken.has(name)) name = name.replace(/\d{0,9}$/, (count) => `${Number(count || 1) + 1}`);
  return { ...entry, [key]: name };
}
