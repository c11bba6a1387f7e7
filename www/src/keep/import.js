// Turns the user's files into a project: a scenario replaces the present one, and other files are
// attached and named in it.

import { unzipSync } from "fflate";
import { editScenario } from "../../pkg/gridsched.js";
import { literal, read, valueAt } from "../edit/values.js";
import { Refused } from "../sim/engine.js";
import { Session } from "../sim/session.js";
import { baseName } from "./project.js";

/** @import { Preset } from "../../pkg/gridsched.js" */
/** @import { Project } from "./project.js" */
/** @typedef {Project["files"][number]} Attachment */
/** @typedef {keyof typeof STARTERS | "scenario" | "platform" | "profile"} Role */

const MOST_BYTES = 256e6;
const MOST_SCENARIO_CHARACTERS = 1e6;

/** The kind to turn to for a file that the present kind has no place for. */
const STARTERS = { workflow: "workflow", table: "load-sharing" };

/**
 * For each role and kind, the table that names the file, and then the dotted keys that the file
 * supersedes or that name what it replaces. A table's own name stands for all of its keys.
 * @type {Record<string, Record<string, string[] | undefined> | undefined>}
 */
const PLACES = {
  workflow: { workflow: ["workflow", "workflow", "faults.forced", "recovery.rules"] },
  platform: {
    "load-sharing": ["platform", "platform", "gaps", "dispatch.coordinator"],
    workflow: ["platform", "platform"],
    replication: ["platform", "platform"],
    deadline: ["platform", "platform", "grid", "clients"],
  },
  table: {
    "load-sharing": ["workload", ...within("workload", "tasks pattern mean_work ramp")],
    replication: ["workload", ...within("workload", "pattern mean_work")],
    deadline: ["jobs", "jobs"],
  },
};

/** @param {string} table @param {string} keys */
function within(table, keys) {
  return keys.split(" ").map((key) => `${table}.${key}`);
}

/** @param {Attachment} file @returns {Role} */
function roleOf([name, text]) {
  const extension = name.toLowerCase().split(".").at(-1) ?? "";
  if (text.includes("\0")) throw new Error(`${name} is not text. Save it as UTF-8.`);
  if (extension === "toml") return "scenario";
  if (extension === "xml" && /<platform[\s>]/.test(text)) return "platform";
  if (["json", "xml", "dax", "dot", "gv", "stg"].includes(extension)) return "workflow";
  if (["csv", "tsv"].includes(extension)) return "table";
  if (["profile", "trace", "txt"].includes(extension)) return "profile";
  throw new Error(
    `${name} is not a file that gridsched reads. It takes a scenario (.toml), a workflow (.json, ` +
      ".xml, .dax, .dot, .stg), a SimGrid platform (.xml, .profile), run times (.csv) or a .zip.",
  );
}

/**
 * @param {File[]} files
 * @returns {Promise<Attachment[]>}
 */
async function unpack(files) {
  let total = 0;
  /** @param {number} bytes */
  const count = (bytes) => {
    if ((total += bytes) <= MOST_BYTES) return true;
    throw new Error(`the page takes ${MOST_BYTES / 1e6} MB at once; use the command line`);
  };
  /** @type {[string, Uint8Array][]} */
  const entries = [];
  for (const file of files) {
    try {
      count(file.size);
      const bytes = new Uint8Array(await file.arrayBuffer());
      /** @param {import("fflate").UnzipFileInfo} entry */
      const filter = ({ name, originalSize }) => !/\/$|(^|\/)\./.test(name) && count(originalSize);
      if (/\.zip$/i.test(file.name)) entries.push(...Object.entries(unzipSync(bytes, { filter })));
      else entries.push([file.name, bytes]);
    } catch (error) {
      throw new Error(`${file.name} cannot be read: ${/** @type {Error} */ (error).message}.`);
    }
  }
  return entries.map(([name, bytes]) => [name, new TextDecoder().decode(bytes)]);
}

/**
 * Makes the scenario use the file `name`.
 * @param {string} text
 * @param {string} name
 * @param {string[]} place
 */
function refer(text, name, [table, ...superseded]) {
  const own = Object.keys(read(text)?.[table] ?? {}).map((key) => [table, key]);
  const paths = superseded.flatMap((key) => (key === table ? own : [key.split(".")]));
  const present = paths.filter((path) => valueAt(read(text), path) !== undefined);
  const removals = present.map((path) => `${path.join(".")}=`);
  return editScenario(text, [...removals, `${table}.file=${literal(name)}`]);
}

/**
 * @param {Project} project
 * @param {string} name
 * @param {Role} role
 * @param {Preset[]} presets
 * @returns {Project}
 */
function use(project, name, role, presets) {
  const places = PLACES[role];
  if (!places) return project;
  const values = read(project.text);
  if (!values)
    throw new Error(`Mend the scenario's TOML first, so that ${name} can be named in it.`);
  const kind = places[values.kind] ? values.kind : (Reflect.get(STARTERS, role) ?? "load-sharing");
  const text = kind === values.kind ? project.text : presets.find((p) => p.name === kind)?.text;
  const place = places[kind];
  if (!text || !place) return project;
  const stem = baseName(name).replace(/\.\w+$/, "");
  const isPreset = presets.some((preset) => preset.name === project.name);
  return { ...project, name: isPreset ? stem : project.name, text: refer(text, name, place) };
}

/**
 * Refuses a project if one of `names` is at fault. A fault in the scenario is left to the editor.
 * @param {Project} project
 * @param {string[]} names
 */
async function check(project, names) {
  const session = new Session(project);
  try {
    await session.call("paths");
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    const { place } = error.fault;
    const awaitsFile = /not attached/.test(error.message);
    if (place && !awaitsFile && names.some((name) => baseName(name) === baseName(place.file))) {
      throw new Error(`${place.file}:${place.line}:${place.column}: ${error.message}`);
    }
  } finally {
    session.close();
  }
}

/**
 * @param {File[]} picked
 * @param {Project} present
 * @param {Preset[]} presets
 */
export async function importFiles(picked, present, presets) {
  const all = await unpack(picked);
  const scenarios = all.filter((file) => roleOf(file) === "scenario");
  const data = all.filter((file) => !scenarios.includes(file));
  if (!all.length) throw new Error("There is no file in that.");
  if (scenarios.length > 1) throw new Error("Open one scenario at a time.");
  const names = data.map(([name]) => name);
  const kept = present.files.filter(([old]) => !names.some((n) => baseName(n) === baseName(old)));
  let project = { ...present, files: [...kept, ...data] };

  if (scenarios.length) {
    const [name, text] = scenarios[0];
    if (text.length > MOST_SCENARIO_CHARACTERS) throw new Error(`${name} is over 1 MB long.`);
    const stem = baseName(name).replace(/\.toml$/i, "");
    project = { ...project, name: stem, text: text.replaceAll(/\r\n?/g, "\n") };
  } else {
    // A platform comes last, since the other files may change the kind.
    const isPlatform = (/** @type {Attachment} */ file) => Number(roleOf(file) === "platform");
    for (const file of data.toSorted((a, b) => isPlatform(a) - isPlatform(b))) {
      const named = [`"`, "'", "/"].some((lead) => project.text.includes(lead + baseName(file[0])));
      if (!named) project = use(project, file[0], roleOf(file), presets);
    }
    await check(project, names);
  }
  const listed = all.length > 3 ? `${all.length} files` : all.map(([name]) => name).join(", ");
  return { project, message: `Opened ${listed}.` };
}
