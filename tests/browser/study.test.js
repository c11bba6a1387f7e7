// Sweeps and the papers' figures.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { gridsched, startSite } from "./harness.js";
import { plain } from "./scenarios.js";

const site = await startSite();
after(site.stop);

async function sweep(user, key, values) {
  await user.page.getByLabel("Key", { exact: true }).fill(key);
  await user.page.getByLabel("Values", { exact: true }).fill(values);
  await user.click("Sweep");
}

test("a sweep gives a chart, a table and its command", async (t) => {
  const user = await site.visit(t);
  await user.write(plain());
  await sweep(user, "platform.clusters.0.nodes", "1..8:x2");
  const rows = String(await user.download("Save CSV")).split("\n");
  assert.ok(rows[0].startsWith('"platform.clusters.0.nodes","policy","label","runs","makespan_s"'));
  const points = rows.slice(1, -1).map((row) => `${row.split(",")[0]}: ${row.split(",")[4]}`);
  assert.deepEqual(points, ["1: 40", "2: 20", "4: 10", "8: 5"]);
  await user.page.getByRole("img", { name: /Above the bound by platform/ }).waitFor();
  assert.match(await user.text("#sweep pre"), / --vary platform.clusters.0.nodes=1..8:x2 /);
});

test("a sweep names a bad key or value, and can be stopped", async (t) => {
  const user = await site.visit(t);
  await user.write(plain());
  const shows = (pattern) => user.page.locator("#sweep").filter({ hasText: pattern }).waitFor();
  await sweep(user, "workload.taks", "1,2");
  await shows(/did you mean tasks/);
  await sweep(user, "workload.tasks", "5..1");
  await shows(/range is empty/);
  await sweep(user, "workload.tasks", "900000000,1000000000");
  await user.click("Stop");
  await sweep(user, "workload.pattern", "uniform,random");
  await shows(/--vary workload.pattern=uniform,random/);
});

test("a figure is drawn, and opens its scenario", async (t) => {
  const user = await site.visit(t);
  await user.click("Papers");
  await user.page.getByRole("combobox", { name: "Paper" }).selectOption({ index: 2 });
  await user.page.locator("dialog .chart").nth(3).waitFor();
  await user.click("Open 1000s, of Copies or rescheduling, on similar nodes");
  await user.settled();
  assert.equal(await user.text("#scenario-name"), "reschedule-lab (edited)");
  assert.match(await user.scenario(), /mtbf = "1000s"/);
});

test("the text that a figure opens is the scenario that it plots", () => {
  const run = (text, set) => new gridsched.Scenario(text, { set: [...set, "runs=1"] }).runJson();
  for (const { preset, points } of gridsched.papers().flatMap(({ figures }) => figures)) {
    const { text } = gridsched.presets().find(({ name }) => name === preset);
    const { set } = points.at(-1);
    assert.equal(run(gridsched.editScenario(text, set), []), run(text, set), set.join(" "));
  }
});
