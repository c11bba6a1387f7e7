// The simulator's messages name the command's flags. The page has labelled fields instead.

import { title } from "./format.js";

/** Flags that the page has as fields of the same name. */
const FIELDS =
  "workers|column|unit|deadline|confidence|n|p|samples|mean-time|fixed-time|mtbf|mttr|restart|" +
  "quantile|extra-requests|budget|max-copies";
/** Flags that it lacks. Messages offer them only beside a flag or a key that it has. */
const ABSENT = "rate|failure-rate|repair-rate";

/**
 * What stands between backticks is left alone, since it is for another tool.
 * @param {string} message
 */
export function inPageTerms(message) {
  /** @param {string} words */
  const translate = (words) =>
    words
      .replace(new RegExp(`--(${ABSENT}), | or --(${ABSENT})\\b`, "g"), "")
      .replace(/, or ask by when a given --replicas or --m finishes/, "")
      .replace(/\b(with|remove) --dag\b/, "$1 the DAG file that you drop here")
      .replace(/--vary\b/, "the sweep")
      .replace(
        new RegExp(`--(${FIELDS})(?![\\w-])`, "g"),
        (_, flag) => `“${title(flag.replaceAll("-", "_"))}”`,
      );
  return message
    .replace(/--[\w-]+ or (?=`)|; `--set [^`]*` removes a key/g, "")
    .split("`")
    .map((part, at) => (at % 2 ? part : translate(part)))
    .join("`");
}
