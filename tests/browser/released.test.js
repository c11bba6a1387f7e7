// What the page of release 0.2.0 stored, linked and exported. The samples are never edited.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { startSite } from "./harness.js";

const site = await startSite();
after(site.stop);

const FOLDER = "tests/released/0.2.0/browser";
const sample = (name) => readFileSync(`${FOLDER}/${name}`, "utf8").trim();
const advised = (user, command) => user.page.locator("#log").getByText(command).first().waitFor();

test("saved work of version 2 opens with its files, history, logs and options", async (t) => {
  const user = await site.visit(t);
  await user.page.evaluate(
    async (saved) => {
      const request = indexedDB.open("keyval-store");
      await new Promise((opened) => (request.onsuccess = opened));
      const transaction = request.result.transaction("keyval", "readwrite");
      for (const [key, value] of Object.entries(saved))
        transaction.objectStore("keyval").put(value, key);
      await new Promise((written) => (transaction.oncomplete = written));
    },
    JSON.parse(sample("saved-work.json")),
  );
  const later = await user.newTab();
  assert.deepEqual(await later.projects(), ["job", "junit", "mine"]);
  await advised(later, "gridsched advise job.log");
  await later.reopen("junit");
  await advised(later, "gridsched advise junit.xml --workers 3");
  // Two tasks of 3 s, on two workers and before that on one.
  await later.reopen("mine");
  assert.equal(await later.mean("makespan_s"), 3);
  await later.click("Projects");
  await later.click("History mine");
  await later.arrive(() => later.page.getByRole("button", { name: "Open as it was" }).click());
  assert.equal(await later.mean("makespan_s"), 6);
});

test("a link to a replay, and an exported one, open with their advice", async (t) => {
  const user = await site.visit(t, { fragment: sample("link.txt") });
  await advised(user, "gridsched advise junit.xml --workers 3");
  await user.open([`${FOLDER}/job.zip`]);
  await advised(user, "gridsched advise job.log");
});
