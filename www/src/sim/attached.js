// A project's files by the paths that its scenario has for them. It needs the simulator.

import { filesInUse } from "../../pkg/gridsched.js";

/**
 * @param {import("../keep/project.js").Project} project
 * @returns {import("../../pkg/gridsched.js").ReadFile}
 */
export function attached({ text, files }) {
  const texts = new Map(files);
  const names = new Map(filesInUse(text, [...texts.keys()], (name) => texts.get(name)));
  return (path) => texts.get(names.get(path) ?? path);
}
