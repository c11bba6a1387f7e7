// A scenario with the files that it names: what is edited, run, saved and shared.

/**
 * @typedef {object} Project
 * @property {string} [id] Tells apart the projects in one browser.
 * @property {string} name A preset's name, or a file's without `.toml`.
 * @property {string} text The scenario, as TOML.
 * @property {[name: string, text: string][]} files
 */

/**
 * Whether something read from a link or from storage has the shape of a project.
 * @param {any} value
 * @returns {value is Project}
 */
export function isProject(value) {
  /** @param {unknown} text */
  const isText = (text) => typeof text === "string";
  /** @param {unknown} file */
  const isFile = (file) => Array.isArray(file) && file.length === 2 && file.every(isText);
  const { name, text, files } = value ?? {};
  return isText(name) && isText(text) && Array.isArray(files) && files.every(isFile);
}

/** @param {string} path */
export function baseName(path) {
  return path.split(/[/\\]/).at(-1) ?? path;
}

/**
 * The text of the attached file for `path`. A browser tells no folder of a file that is picked, so
 * the name alone is matched where the path is not.
 * @param {Project} project
 * @param {string} path
 */
export function attached({ files }, path) {
  const exact = files.find(([name]) => name === path);
  return (exact ?? files.find(([name]) => baseName(name) === baseName(path)))?.[1];
}

/**
 * The project's name, safe as a file name and in any shell.
 * @param {Project} project
 */
export function fileStem({ name }) {
  return name.replace(/[^\p{L}\p{N}_.-]+/gu, "-").replace(/^[.-]+/, "") || "scenario";
}

/**
 * @param {import("../../pkg/gridsched.js").Preset} preset
 * @returns {Project}
 */
export function fromPreset({ name, text }) {
  return { name, text, files: [] };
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
