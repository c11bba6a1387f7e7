// Each way in which work could be lost.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { toFragment } from "../../www/src/keep/link.js";
import { startSite } from "./harness.js";
import { plain } from "./scenarios.js";

const site = await startSite();
after(site.stop);

/** One worker, and the run times in `times.csv`. */
const MEASURED = plain({ nodes: 1 }).replace("tasks = 40", 'file = "times.csv"');

async function withOwnWork(t, options) {
  const user = await site.visit(t, options);
  await user.open({ "mine.toml": plain() });
  await user.write(plain({ tasks: 8 }));
  await user.saved();
  return user;
}

test("links, questions and files open beside the user's work, and Back returns to it", async (t) => {
  const user = await withOwnWork(t);
  const sent = { name: "sent", text: plain({ tasks: 12 }), files: [] };
  await user.arrive(async () => user.page.goto(site.url + (await toFragment(sent))));
  await user.pick("workflow");
  await user.pick("workflow-classic");
  await user.open({ "graph.dot": "digraph { a [size=4] }" });
  await user.reload();
  assert.deepEqual(await user.projects(), ["graph", "sent", "mine"]);
  for (const name of ["workflow-classic", "workflow", "sent", "mine"]) {
    await user.back();
    assert.equal(await user.text("#scenario-name"), name);
  }
  assert.equal(await user.scenario(), plain({ tasks: 8 }));
  await user.arrive(() => user.page.goForward());
  await user.reload();
  assert.equal(await user.mean("makespan_s"), 3);
});

test("the way back discards no later edit", async (t) => {
  const user = await withOwnWork(t);
  await user.pick("workflow");
  await user.write(plain({ tasks: 20 }));
  await user.arrive(() => user.click("Back"));
  assert.equal(await user.mean("makespan_s"), 2);
  await user.reopen("workflow");
  assert.equal(await user.mean("makespan_s"), 5);
});

test("undo stays within a project", async (t) => {
  const user = await withOwnWork(t);
  const undo = async () => {
    await user.page.getByRole("tab", { name: "TOML" }).click();
    await user.page.getByRole("textbox", { name: "Scenario as TOML" }).focus();
    for (let times = 0; times < 3; times++) await user.page.keyboard.press("ControlOrMeta+z");
    await user.settled();
    return user.scenario();
  };
  await user.open({ "other.toml": plain({ tasks: 4 }) });
  assert.equal(await undo(), plain({ tasks: 4 }));
  await user.back();
  assert.equal(await undo(), plain());
  await user.reload();
  assert.equal(await undo(), plain());
});

test("two tabs keep their own text and files", async (t) => {
  const first = await site.visit(t);
  await first.open({ "mine.toml": MEASURED, "times.csv": "seconds\n24\n" });
  await first.saved();
  const second = await first.newTab();
  await second.write(`${MEASURED}# second\n`);
  await second.page.getByText("your edits here are in mine (2)").waitFor();
  await second.open({ "times.csv": "seconds\n1600\n" });
  await first.write(`${MEASURED}# first\n`);
  for (const [user, seconds, comment] of [
    [first, 24, "# first"],
    [second, 1600, "# second"],
  ]) {
    await user.reload();
    assert.equal(await user.mean("makespan_s"), seconds);
    await user.page.getByRole("tab", { name: "TOML" }).click();
    assert.ok((await user.text("#toml")).includes(comment));
  }
});

test("a tab with an outdated text does not save it over the newer one", async (t) => {
  const first = await withOwnWork(t);
  const second = await first.newTab();
  await first.write(plain({ tasks: 12 }));
  await first.saved();
  await first.page.close();
  await second.write(plain({ tasks: 16 }));
  assert.deepEqual(await second.projects(), ["mine (2)", "mine"]);
  await second.reopen("mine");
  assert.equal(await second.mean("makespan_s"), 3);
});

test("a project can be renamed, opened as it was, and deleted", async (t) => {
  const user = await withOwnWork(t);
  await user.click("Projects");
  await user.click("Rename mine");
  await user.page.keyboard.type("<b>lab</b>\n");
  await user.click("History <b>lab</b>");
  await user.page.locator("dialog").getByText("tasks = 40").waitFor();
  await user.arrive(() => user.page.getByRole("button", { name: "Open as it was" }).click());
  assert.equal(await user.scenario(), plain());

  await user.click("Projects");
  await user.page.getByRole("button", { name: "Delete <b>lab</b> (2)" }).dblclick();
  await user.click("Close");
  assert.deepEqual(await user.projects(), ["<b>lab</b> (2)", "<b>lab</b>"]);
  await user.click("Projects");
  await user.click("Delete <b>lab</b> (2)");
  await user.arrive(() => user.click("Delete"));
  await user.reload();
  assert.deepEqual(await user.projects(), ["<b>lab</b>"]);
  assert.equal(await user.scenario(), plain({ tasks: 8 }));
});

test("what release 0.1.0 saved becomes the first project, even if a link is opened", async (t) => {
  const user = await site.visit(t);
  const prefix = `gridsched:v1:${new URL(site.url).pathname}`;
  const saved = {
    [`${prefix}:scenario`]: { name: "old", text: MEASURED.replace("times", "data/times") },
    [`${prefix}:files`]: [["times.csv", "seconds\n3\n4\n"]],
  };
  await user.page.evaluate(async (saved) => {
    const request = indexedDB.open("keyval-store");
    await new Promise((opened) => (request.onsuccess = opened));
    const transaction = request.result.transaction("keyval", "readwrite");
    for (const [key, value] of Object.entries(saved))
      transaction.objectStore("keyval").put(value, key);
    await new Promise((written) => (transaction.oncomplete = written));
  }, saved);
  const linked = await user.newTab(await toFragment({ name: "sent", text: plain(), files: [] }));
  await linked.reopen("old");
  await linked.reload();
  assert.equal(await linked.mean("makespan_s"), 7);
  assert.deepEqual(await linked.projects(), ["sent", "old"]);
});

test("work that the browser will not store is said to be at risk, and Back still finds it", async (t) => {
  const user = await site.visit(t);
  await user.page.evaluate(() => {
    IDBObjectStore.prototype.put = () => {
      throw new DOMException("full", "QuotaExceededError");
    };
  });
  await user.write(plain());
  await user.page.getByText("would not save your work").waitFor();
  await user.pick("workflow");
  await user.back();
  assert.equal(await user.scenario(), plain());
});

test("work is said to be kept only if the browser has it", async (t) => {
  const first = await withOwnWork(t);
  const second = await first.newTab();
  await second.click("Projects");
  await second.click("Delete mine");
  await second.arrive(() => second.click("Delete"));
  await first.pick("workflow");
  await first.page.getByText("mine is not saved in this browser").waitFor();
  await first.back();
  assert.equal(await first.scenario(), plain({ tasks: 8 }));
});

test("Projects opens the text that another tab has saved since", async (t) => {
  const first = await withOwnWork(t);
  const second = await first.newTab();
  await first.write(plain({ tasks: 12 }));
  await first.saved();
  await second.reopen("mine");
  assert.equal(await second.mean("makespan_s"), 3);
});

test("History names the line that changed, even if another line is like it", async (t) => {
  const user = await site.visit(t);
  const twins = (nodes) => `${plain({ nodes })}[[platform.clusters]]\nnodes = 4 # keep me\n`;
  await user.open({ "mine.toml": twins(4) });
  await user.write(twins(2));
  await user.click("Projects");
  await user.click("History mine");
  await user.page.getByRole("heading", { name: "History of mine" }).waitFor();
  assert.equal(await user.text("dialog .kept .help"), "Had nodes = 4 # keep me");
});

test("a removal can be undone, in Files and on a fresh preset", async (t) => {
  const user = await site.visit(t);
  const preset = await user.scenario();
  await user.page.locator('[id="field-policies-0"]').click();
  await user.page.locator('[id="field-policies-0"] ~ button').click();
  assert.notEqual(await user.scenario(), preset);
  await user.click("Undo");
  assert.equal(await user.scenario(), preset);

  await user.open({ "mine.toml": MEASURED, "times.csv": "seconds\n24\n" });
  await user.page.getByRole("tab", { name: "Files" }).click();
  await user.click("Remove times.csv");
  await user.arrive(() => user.click("Undo"));
  assert.equal(await user.mean("makespan_s"), 24);
});

test("an edit that the browser had not yet stored survives a reload", async (t) => {
  const user = await withOwnWork(t);
  await user.page.evaluate(() => {
    // A transaction that never ends holds up every save.
    indexedDB.open("keyval-store").onsuccess = ({ target }) => {
      const store = target.result.transaction("keyval", "readwrite").objectStore("keyval");
      const spin = () => (store.get("none").onsuccess = spin);
      spin();
    };
  });
  await user.type(plain({ tasks: 20 }));
  await user.reload();
  assert.equal(await user.mean("makespan_s"), 5);
  assert.deepEqual(await user.projects(), ["mine"]);
});
