import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { cli, scratch, startSite } from "./harness.js";
import { plain } from "./scenarios.js";

const site = await startSite();
after(site.stop);

const [RATIO, MAKESPAN] = [2, 3];
const column = (user, n) =>
  user.page.locator(`#comparison tbody tr > :nth-child(${n})`).allInnerTexts();

test("it opens on a finished comparison with the command line's numbers", async (t) => {
  const user = await site.visit(t);
  assert.deepEqual(await column(user, 1), ["finish-time", "gss", "awfss", "crss-sw"]);
  assert.equal(await user.results(), cli(["run", "unequal-clusters", "--json"]));
  assert.equal(await user.page.locator(".gantt canvas").count(), 3);
  const timeline = await user.text("#timeline");
  assert.match(timeline, /Chunk size.*Consuming rate.*Stage/is);
  assert.doesNotMatch(timeline, /Consuming rate: finish-time/);
  await user.click("Export");
  assert.equal(await user.text("dialog pre"), "gridsched run unequal-clusters");
});

test("the heading and the form are drawn before the simulator arrives", async (t) => {
  const { page } = await site.visit(t);
  await page.route("**/*.wasm.xz", () => {});
  await page.reload();
  await page.locator("#form input:visible").first().waitFor();
  assert.match(await page.innerText("#question"), /chunk/);
  assert.equal(await page.locator("#comparison tbody tr").count(), 0);
});

test("the table sorts, and shows the distance from the bound", async (t) => {
  const user = await site.visit(t);
  const whole = '{ name = "css", chunk = 40, label = "whole" }';
  await user.write(
    plain({ policies: `${whole}, "ss", { name = "css", chunk = 20, label = "half" }` }),
  );
  assert.deepEqual(await column(user, MAKESPAN), ["40 s", "10 s", "20 s"]);
  assert.deepEqual(await column(user, RATIO), ["300%", "0%", "100%"]);
  const heading = user.page.locator("#comparison thead button").nth(1);
  await heading.click();
  assert.deepEqual(await column(user, 1), ["ss", "half", "whole"]);
  await heading.click();
  assert.deepEqual(await column(user, 1), ["whole", "half", "ss"]);
});

test("the form and the text stay in step, and edits survive a reload", async (t) => {
  const user = await site.visit(t);
  await user.write(plain());
  await user.page.getByRole("tab", { name: "Form" }).click();
  const nodes = user.page.getByRole("textbox", { name: "Nodes", exact: true });
  assert.equal(await nodes.inputValue(), "4");
  await nodes.fill("8");
  await user.settled();
  assert.deepEqual(await column(user, MAKESPAN), ["5 s"]);

  await user.page.getByRole("slider", { name: "Tasks slider" }).press("End");
  await user.page.getByRole("combobox", { name: "Policy to add" }).selectOption("gss");
  await user.click("Add policy");
  await user.settled();
  const edited = plain({ nodes: 8, tasks: 400, policies: '"ss", "gss"' });
  assert.equal(await user.scenario(), edited);

  await user.page.reload();
  await user.settled();
  assert.equal(await user.scenario(), edited);
  assert.equal((await column(user, MAKESPAN))[0], "50 s");
});

test("picking a preset over edits offers the way back", async (t) => {
  const user = await site.visit(t);
  await user.write(plain());
  await user.pick("load-sharing");
  assert.equal(await user.scenario(), cli(["presets", "load-sharing"]));
  await user.arrive(() => user.click("Back"));
  assert.equal(await user.scenario(), plain());
});

test("a fault is named and underlined where it is, and goes when it is mended", async (t) => {
  const user = await site.visit(t);
  await user.write(`# größer 🙂\n${plain().replace("tasks =", "taks =")}`);
  assert.match(await user.text("#fault"), /Line 15: .*taks.*did you mean tasks/);
  assert.equal(await user.text(".cm-lintRange-error"), "taks");
  await user.click("Show");
  await user.page.keyboard.type("tasks");
  await user.settled();
  assert.equal(await user.text("#fault"), "");
  assert.equal(await user.page.locator(".cm-lintRange-error").count(), 0);
  assert.deepEqual(await column(user, MAKESPAN), ["10 s"]);
});

test("a long run shows progress and can be cancelled", async (t) => {
  const user = await site.visit(t);
  await user.type(plain({ tasks: 100_000, runs: 100_000 }));
  await user.page.locator("#progress[value]").waitFor();
  await user.click("Cancel");
  assert.equal(await user.text("#status"), "Cancelled.");
  await user.write(plain());
  assert.deepEqual(await column(user, MAKESPAN), ["10 s"]);
});

test("a scenario too big for memory gives a message, and the page goes on", async (t) => {
  const user = await site.visit(t);
  const huge = plain({ tasks: "4_000_000", nodes: "4_000_000" });
  await user.write(huge);
  assert.match(await user.text("#fault"), /needs about [\d.]+ GB of memory/);
  assert.equal(await user.scenario(), huge);
  await user.write(plain());
  assert.deepEqual(await column(user, MAKESPAN), ["10 s"]);
});

test("the Gantt chart answers hover, click, keys, zoom and pan", async (t) => {
  const user = await site.visit(t);
  const { page } = user;
  await user.write(plain({ tasks: 8, nodes: 2, policies: '"gss"' }));
  const canvas = page.locator(".gantt canvas");
  const { width } = await canvas.boundingBox();
  const at = (share, lane) => ({ position: { x: 96 + share * (width - 96), y: 20 * lane + 14 } });
  const selected = (pattern) => page.locator("#selection").filter({ hasText: pattern }).waitFor();

  // Guided chunks of 8 tasks are 4 for the second core, then 2, 1 and 1 for the first.
  await canvas.hover(at(0.6, 1));
  assert.match(await user.text(".tooltip:visible"), /4 s from 0 s/);
  await canvas.click(at(0.6, 0));
  await selected(/From2 sFor1 s/);
  assert.match(await user.text("#selection"), /(waiting|remaining).*\s+2\b/i);
  await page.keyboard.press("ArrowRight");
  await selected(/From3 sFor1 s/);
  await page.keyboard.press("ArrowDown");
  await selected(/From0 sFor4 s/);

  // The view becomes 1 s to 3 s, and then 2 s to 4 s.
  await page.keyboard.press("+");
  await canvas.hover(at(0.9, 0));
  await page.mouse.down();
  await canvas.hover(at(0.4, 0));
  await page.mouse.up();
  await page.waitForFunction(() =>
    document.querySelector(".gantt canvas").ariaLabel.includes("2 s to 4 s"),
  );
  await canvas.click(at(0.6, 0));
  await selected(/From3 sFor1 s/);
});

test("a link reruns the same result in another browser", async (t) => {
  const sender = await site.visit(t);
  await sender.write(plain({ runs: 3, name: "größe" }));
  await sender.open({ "times.csv": "seconds\n1\n2\n3\n9\n" });
  const results = await sender.results();
  await sender.click("Share");
  const link = await sender.page.getByRole("textbox", { name: "Link" }).inputValue();
  assert.ok(link.startsWith(`${site.url}#v1=`));

  const receiver = await site.visit(t, { fragment: new URL(link).hash });
  assert.equal(await receiver.results(), results);
  assert.deepEqual(await column(receiver, MAKESPAN), ["9 s"]);

  await receiver.write(plain({ tasks: 12 }));
  for (const [damaged, message] of [
    [link.slice(0, -9), /link is damaged/],
    [`${site.url}#v9=abc`, /version 9/],
    [`${site.url}#v1=%%`, /link is damaged/],
  ]) {
    await receiver.page.goto(damaged);
    await receiver.page.locator("#notice").filter({ hasText: message }).waitFor();
  }
  await receiver.page.reload();
  await receiver.settled();
  assert.match(await receiver.text("#notice"), /link is damaged/);
  assert.deepEqual(await column(receiver, MAKESPAN), ["3 s"]);
});

test("exports are the files that the command line writes", async (t) => {
  const [user, folder] = [await site.visit(t), scratch(t)];
  await user.write(plain({ policies: '"gss", { name = "ss", label = "=1+1" }' }));
  writeFileSync(join(folder, "unequal-clusters.toml"), await user.scenario());
  await user.click("Export");
  const command = (await user.text("dialog pre")).split(" ").slice(1);
  await user.click("Close");
  for (const [button, option, name] of [
    ["Trace as CSV", "--trace", "a.csv"],
    ["Trace for Perfetto", "--trace", "a.json"],
    ["Gantt charts as SVG", "--svg", "a.svg"],
  ]) {
    cli([...command, option, name], folder);
    assert.equal(String(await user.exported(button)), readFileSync(join(folder, name), "utf8"));
  }
  const rows = String(await user.exported("Results as CSV")).split("\n");
  assert.ok(rows[0].startsWith('"policy","label","runs","makespan_s","makespan_s_ci95"'));
  assert.ok(rows[2].startsWith(`"ss","'=1+1",1,10,,`), rows[2]);
  const picture = await user.download(/^Save Chunk size: gss/);
  assert.equal(String(picture.subarray(1, 4)), "PNG");
});
