// Reads answers off the page, to compare them with the command's.

import { cli } from "./harness.js";

/** Sentences as the page shows them. */
export const shown = (sentences) => sentences.join(" ").replaceAll("`", "");
export const flat = (text) => text.replaceAll(/\s+/g, " ");
export const json = (words, folder) => JSON.parse(cli([...words, "--json"], folder));

/** The words of the command that a part of the page offers, after `gridsched`. */
export async function commandOf(part) {
  const words = (await part.locator("pre.command").last().innerText()).match(/'[^']*'|\S+/g);
  return words.slice(1).map((word) => word.replaceAll("'", ""));
}

/** The texts of a table's cells, by row. */
export function cells(user, name) {
  const rows = user.page.getByRole("group", { name, exact: true }).locator("tbody tr");
  return rows.evaluateAll((all) => all.map((row) => [...row.cells].map((it) => it.innerText)));
}
