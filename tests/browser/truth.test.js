// Words and marks on the page stay true when what they describe is edited.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { withTrueLabels } from "../../www/src/edit/labels.js";
import { inPageTerms } from "../../www/src/flags.js";
import { gridsched, startSite } from "./harness.js";
import { plain } from "./scenarios.js";

const site = await startSite();
after(site.stop);

const field = ({ page }, path) => page.locator(`[id="field-${path.replaceAll(".", "-")}"]`);

test("Back shows the other project's value in the field that has the cursor", async (t) => {
  const user = await site.visit(t);
  await field(user, "workload.tasks").fill("2000");
  await user.pick("few-tasks");
  await field(user, "workload.tasks").fill("900");
  await user.back();
  assert.equal(await field(user, "workload.tasks").inputValue(), "2000");
});

test("a preset's label follows the value that it quotes, or goes", () => {
  const presets = gridsched.presets();
  const labels = (name, change) => {
    const { text } = presets.find((preset) => preset.name === name);
    const edited = withTrueLabels(text, gridsched.editScenario(text, [change]), presets);
    return [...edited.matchAll(/label = "(.*?)"/g)].map(([, label]) => label);
  };
  assert.deepEqual(labels("n-out-of-m", "workload.subtasks=5"), []);
  assert.equal(labels("n-out-of-m", "policies.1.m=12")[1], "10 of 12");
  assert.equal(labels("n-out-of-m", "runs=10").length, 5);
  assert.equal(labels("deadline-forecasts", "policies.2.predictor.window=3")[2], "median of 3");
  assert.ok(!labels("workflow-recovery", "policies.0.faults=true").includes("no faults"));
  assert.ok(!labels("workflow", "faults=").includes("ccf, fault"));

  const own = plain({ policies: '{ name = "css", chunk = 4, label = "mine" }' });
  const edited = own.replace("chunk = 4", "chunk = 5");
  assert.equal(withTrueLabels(own, edited, presets), edited);
});

test("a preset's description goes with its first edit", async (t) => {
  const user = await site.visit(t);
  assert.notEqual(await user.text("#summary"), "");
  await field(user, "workload.tasks").fill("2000");
  assert.equal(await user.text("#summary"), "");
});

test("a sweep of one policy's parameter tells the lines apart, and suggests what it takes", async (t) => {
  const user = await site.visit(t);
  const policies = [0.8, 0.5, 0.9].map((opt) => `{ name = "deadline", opt = ${opt} }`);
  const { text } = gridsched.presets().find(({ name }) => name === "deadline");
  await user.write(gridsched.editScenario(text, [`policies=[${policies}]`, "runs=1"]));
  await user.page.getByLabel("Key", { exact: true }).fill("policies.0.opt");
  // The factor must be above 0, so that value is taken back.
  await user.page.waitForFunction(() =>
    /^0\.4,/.test(document.querySelectorAll("#sweep input")[1].value),
  );
  await user.click("Sweep");
  await user.page.locator("#sweep .u-label").first().waitFor();
  assert.deepEqual(await user.page.locator("#sweep .u-label").allInnerTexts(), [
    "deadline, opt varied",
    "deadline opt=0.5",
    "deadline opt=0.9",
  ]);
});

test("of the tasks that a dead host sets back, only the one that was running has failed", async (t) => {
  const user = await site.visit(t);
  await user.pick("workflow-host-loss");
  const legend = user.page.locator('[aria-label="Workflow graph"] .legend');
  await legend.getByText("Met a failure").waitFor();
  assert.match(await legend.innerText(), /Failed 1\s.*Met a failure 1\s.*at mean times/s);
});

test("messages name the page's fields, and leave other tools' flags alone", () => {
  assert.equal(inPageTerms("add --mtbf or --failure-rate"), "add “MTBF”");
  assert.equal(
    inPageTerms("choose one with --column or `workload.column`"),
    "choose one with `workload.column`",
  );
  assert.equal(inPageTerms("run `x --workers 2` with --mem"), "run `x --workers 2` with --mem");
});

test("the calculator takes times and confidences as people write them", async (t) => {
  const user = await site.visit(t);
  await user.pick("replication");
  const card = user.page.locator("#calculator");
  await card.getByRole("textbox", { name: "Confidence" }).fill("95");
  await card.getByRole("textbox", { name: "Deadline" }).fill("00:05:00");
  await card.getByText(/--confidence '95%' .*--deadline 00:05:00/).waitFor();
  await card.getByRole("textbox", { name: "MTTR" }).fill("");
  await card.getByRole("alert").filter({ hasText: "add “MTTR”, or “Restart”" }).waitFor();
});

test("a table names the columns that are out of sight, and shows no half of one", async (t) => {
  const user = await site.visit(t);
  await user.pick("datagrid-small-disks");
  const card = user.page.locator("#comparison");
  const isCut = (cell) => {
    const [own, box] = [cell, cell.closest(".scroller")].map((it) => it.getBoundingClientRect());
    return own.right > box.right + 2;
  };
  for (const cell of await card.locator("tbody tr:first-child td:not(.cut)").all()) {
    assert.equal(await cell.evaluate(isCut), false);
  }
  await card.getByRole("button", { name: /Deleted.*→/ }).click();
  await card.locator("th:not(.cut)", { hasText: "Deleted" }).waitFor();
});

test("on a phone, Cancel stays above the headline, and a tap reads a chart", async (t) => {
  const phone = { viewport: { width: 390, height: 800 }, hasTouch: true, isMobile: true };
  const user = await site.visit(t, phone);
  await user.page.locator("#timeline .u-over").first().tap();
  assert.match(await user.text(".tooltip:visible"), / at time /);
  await field(user, "workload.tasks").fill("-1");
  await user.page.locator("#fault p").waitFor();
  for (const selector of ["#run", "#fault p", "#glance b"]) {
    const isOnTop = (it) => {
      const { x, y, height } = it.getBoundingClientRect();
      return it.contains(document.elementFromPoint(x + 8, y + height / 2));
    };
    await user.page.waitForFunction(isOnTop, await user.page.locator(selector).elementHandle());
  }
});

test("a run of too many bars to see gets a close-up", async (t) => {
  const user = await site.visit(t);
  await user.write(plain({ tasks: 50_000, nodes: 2 }));
  // Each of the two lanes has 25,000 bars of a second.
  await user.page.locator('.gantt canvas[aria-label*="close up, 0 s to 30 s"]').waitFor();
});

test("a control character in a name leaves graph.svg well formed", async (t) => {
  const user = await site.visit(t);
  await user.open({ "odd.dot": 'digraph { "a\u0001b" [size=1] }' });
  const text = String(await user.download("Save the graph as SVG"));
  const parse = (text) =>
    new DOMParser().parseFromString(text, "image/svg+xml").querySelector("parsererror, title")
      .textContent;
  assert.match(await user.page.evaluate(parse, text), /^a b/);
});
