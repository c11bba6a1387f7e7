// Opens the user's files. The simulator decides what each is and what it replaces.

import { inPageTerms } from "../flags.js";
import { notify } from "../notice.js";
import { askOnce } from "../sim/session.js";
import { unpack } from "./unpack.js";

/** @import { Opened, Use } from "../../pkg/gridsched.js" */
/** @import { Project } from "./project.js" */

const MOST_LISTED = 3;
/** @type {Record<Use, string>} */
const USES = { replay: "Replay as a log", input: "Use in the scenario" };

/**
 * @param {File[]} picked
 * @param {Project} present
 * @param {Use} [use]
 */
export async function openFiles(picked, present, use) {
  const files = await unpack(picked);
  if (!files.length) throw new Error("There is no file in that.");
  return askOnce("openFiles", files, present, use);
}

/**
 * Says what became of the files, and offers their other use.
 * @param {Opened} opened
 * @param {(use: Use) => unknown} [reopen]
 */
export function announce(opened, reopen) {
  const { projects, other_use: other } = opened;
  /** @type {[string, () => unknown] | undefined} */
  const action = other && reopen ? [USES[other], () => reopen(other)] : undefined;
  notify(inPageTerms(describe(opened)), { error: !projects.length, action });
}

/** @param {Opened} opened */
function describe({ projects, used, unused, notes }) {
  const listed = used.length > MOST_LISTED ? `${used.length} files` : used.join(", ");
  const more = unused.length - MOST_LISTED;
  const sentences = [
    used.length > 0 && `Opened ${listed}.`,
    projects.length > 1 && `The ${projects.length} scenarios are under Projects.`,
    ...notes,
    used.length > 0 && unused.length > 0 && "Not used:",
    ...unused.slice(0, MOST_LISTED).map(([, why]) => why),
    more > 0 && `${more} more ${more > 1 ? "are" : "is"} not used.`,
  ];
  return sentences.filter(Boolean).join(" ");
}
