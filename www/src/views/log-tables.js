// The tables of the view for a log.

import { html, legendEntry } from "../dom.js";
import { duration, number } from "../format.js";
import { TYPE_INKS } from "../sim/bars.js";
import { plainTable } from "./parts.js";

/** @import { Advice, Alternative } from "../../pkg/gridsched.js" */

/** Further types are folded away. */
const MOST_TYPES = 8;

/** @param {number | null} seconds */
export const time = (seconds) => (seconds === null ? "–" : duration(seconds));
/** @param {number} share */
const percent = (share) => `${Math.sign(share) * Math.round(Math.abs(100 * share)) + 0}%`;

/** The colour of the type at `position` among a trace's. @param {number} position */
export function typeColour(position) {
  return `var(--${TYPE_INKS[position] ?? TYPE_INKS.at(-1)})`;
}

/**
 * Takes off the front of names such as `MAIN:RNASEQ:ALIGN`, as far as they stay different.
 * @param {string[]} names
 */
export function shortNames(names) {
  /** @param {string} name @param {number} parts */
  const end = (name, parts) =>
    /^(\w+:)+\w+$/.test(name) ? name.split(":").slice(-parts).join(":") : name;
  const [ones, twos] = [1, 2].map((parts) => names.map((name) => end(name, parts)));
  return names.map((name, at) => {
    const unique = [ones, twos].find((all) => all.indexOf(all[at]) === all.lastIndexOf(all[at]));
    return unique?.[at] ?? name;
  });
}

/**
 * What each type asked for beside what it used. The types are in the order of their colours.
 * @param {[heads: string[], rows: string[][]]} table
 */
export function typesTable([heads, texts]) {
  if (!texts.length) return undefined;
  const names = shortNames(texts.map(([name]) => name));
  const rows = texts.map(([whole, ...cells], at) => {
    const name = legendEntry(typeColour(at), names[at]);
    name.title = whole;
    return { cells: [name, ...cells] };
  });
  const others = rows.slice(MOST_TYPES);
  return html(
    "div",
    { class: "stack" },
    html("h3", {}, "Types of task"),
    plainTable("Types", heads, rows.slice(0, MOST_TYPES)),
    others.length > 0 &&
      html(
        "details",
        {},
        html("summary", {}, `${others.length} more, with less of the time`),
        plainTable("More types", heads, others),
      ),
  );
}

/** @param {Advice["runs"]} runs */
export function runsTable(runs) {
  const rows = runs.map(({ file, wall_s, peak }) => ({
    cells: [file, time(wall_s), peak ? number(peak) : "–"],
  }));
  return runs.length > 1 && plainTable("Runs", ["Run", "Took", "Most at once"], rows);
}

/** @param {Advice} advice */
export function settingsTable({ alternatives, what_if, best }) {
  /** @param {Alternative} alternative @param {string} name */
  const row = ({ setting, mean, gain, gain_range }, name) => {
    const range = [...new Set(gain_range?.map(percent))];
    const saved = gain === null ? "–" : percent(gain);
    const cells = [name, time(mean), saved, range.length > 1 ? range.join(" to ") : ""];
    return { chosen: setting === best.setting, cells };
  };
  // The first is the run as it was, whose time the answer and the chart give.
  const rows = [
    ...alternatives.slice(1).map((it) => row(it, it.setting)),
    ...what_if.map((it) => row(it, `What if: ${it.setting}`)),
  ];
  if (!rows.length) return [];
  return [
    html("h3", {}, "Changes that were tried"),
    plainTable("Settings", ["Change", "Would take", "Gain", "Range"], rows),
  ];
}
