// A scenario with the files that it names: what is edited, run, saved and shared.

/**
 * Its `id` tells apart the projects in one browser.
 * @typedef {import("../../pkg/gridsched.js").Project & { id?: string }} Project
 */

const READING_TYPES = { dag: "string", workers: "number", column: "string", unit: "string" };

/**
 * The project in something read from a link or from storage, if it has that shape, without its id.
 * @param {any} value
 * @returns {Project | undefined}
 */
export function wellFormed(value) {
  /** @param {unknown} list @returns {list is string[]} */
  const areTexts = (list) => Array.isArray(list) && list.every((text) => typeof text === "string");
  /** @param {unknown} file */
  const isFile = (file) => areTexts(file) && file.length === 2;
  const { name, text, files, logs, reading, goal } = value ?? {};
  if (!areTexts([name, text]) || !Array.isArray(files) || !files.every(isFile)) return undefined;
  if (!areTexts(logs) || !logs.length) return { name, text, files };
  const options = Object.entries(READING_TYPES)
    .filter(([key, type]) => typeof reading?.[key] === type)
    .map(([key]) => [key, reading[key]]);
  const { deadline, confidence, vary } = goal ?? {};
  const asked = areTexts([deadline, confidence, vary]) && { goal: { deadline, confidence, vary } };
  return { name, text, files, logs, reading: Object.fromEntries(options), ...asked };
}

/**
 * The project with only `files`. A log that is not among them is no longer replayed.
 * @param {Project} project
 * @param {Project["files"]} files
 * @returns {Project}
 */
export function withFiles(project, files) {
  const logs = (project.logs ?? []).filter((log) => files.some(([name]) => name === log));
  return { ...project, files, logs };
}

export function newId() {
  return crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
}

/**
 * The project's name, safe as a file name and in any shell.
 * @param {Project} project
 */
export function fileStem({ name }) {
  return name.replace(/[^\p{L}\p{N}_.-]+/gu, "-").replace(/^[.-]+|-+$/g, "") || "scenario";
}

/**
 * @param {import("../../pkg/gridsched.js").Preset} preset
 * @returns {Project}
 */
export function fromPreset({ name, text }) {
  return { name, text, files: [] };
}

/**
 * The preset whose opening comment the project still has. Naming a file in it takes that away.
 * @param {Project} project
 * @param {import("../../pkg/gridsched.js").Preset[]} presets
 */
export function presetOf(project, presets) {
  return presets.find(({ text }) => project.text.startsWith(text.slice(0, text.indexOf("\n") + 1)));
}

/**
 * What the command line calls the project, once it is exported.
 * @param {Project} project
 * @param {import("../../pkg/gridsched.js").Preset[]} presets
 */
export function scenarioArgument(project, presets) {
  return presets.find(({ text }) => text === project.text)?.name ?? `${fileStem(project)}.toml`;
}

/** @param {string} text */
export function shellWord(text) {
  return /^[\w.,:=/-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** What the simulator's messages call the project's text. */
export const SCENARIO_FILE = "scenario.toml";
