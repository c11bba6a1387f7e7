// The page answers in words, with the command line's numbers.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { cli, gridsched, scratch, startSite } from "./harness.js";

const site = await startSite();
after(site.stop);

/** Sentences as the page shows them. */
const shown = (sentences) => sentences.join(" ").replaceAll("`", "");
const flat = (text) => text.replaceAll(/\s+/g, " ");
const json = (words, folder) => JSON.parse(cli([...words, "--json"], folder));

/** The words of the command that a part of the page offers, after `gridsched`. */
async function commandOf(part) {
  const words = (await part.locator("pre.command").last().innerText()).match(/'[^']*'|\S+/g);
  return words.slice(1).map((word) => word.replaceAll("'", ""));
}

/** The texts of a table's cells, by row. */
function cells(user, name) {
  const rows = user.page.getByRole("group", { name, exact: true }).locator("tbody tr");
  return rows.evaluateAll((all) => all.map((row) => [...row.cells].map((it) => it.innerText)));
}

function assertRounds(text, value) {
  assert.ok(Math.abs(parseFloat(text) / value - 1) < 1e-3, `${text} is not ${value}`);
}

test("every kind of result opens with the sentences that the command opens with", async (t) => {
  const user = await site.visit(t);
  assert.match(await user.text("#comparison .answer"), /^finish-time has the lowest makespan/);
  for (const { name } of gridsched.kinds()) {
    await user.pick(name);
    const opening = cli(["run", name]).split("\n\n")[0].split("\n");
    assert.equal(opening.length, 2, name);
    assert.equal(flat(await user.text("#comparison > :first-child")), shown(opening));
    const winner = /`(.*?)`/.exec(opening[0])[1];
    assert.ok((await user.page.locator(".gantt b").allInnerTexts()).includes(winner), name);
  }
});

test("the sample log is replayed, advised on, and sized for a deadline", async (t) => {
  const [user, folder] = [await site.visit(t), "sim/presets"];
  const card = user.page.locator("#log");
  await user.click("Try a sample log");
  await card.locator(".answer").waitFor();

  const [run] = json(["fit", "sample.joblog"], folder).runs;
  const [, , recorded, simulated, error] = await card.locator(".facts dd").allInnerTexts();
  assertRounds(recorded, run.recorded_s);
  assertRounds(simulated, run.simulated_s);
  assert.ok(Math.abs(parseFloat(error.replace("−", "-")) - 100 * run.error) <= 0.05, error);
  assert.deepEqual(await card.locator(".gantt b").allInnerTexts(), ["recorded", "simulated"]);

  const advice = json(await commandOf(card), folder);
  assert.equal(await card.locator(".answer").innerText(), shown([advice.verdict]));
  const means = [...advice.alternatives, ...advice.what_if].map(({ mean }) => mean);
  const rows = await cells(user, "Settings");
  assert.equal(rows.length, means.length);
  rows.forEach((row, at) => assertRounds(row[1], means[at]));
  const order = join(scratch(t), "order.csv");
  cli(["advise", "sample.joblog", "--out", order], folder);
  assert.deepEqual(await user.download("Save the order as CSV"), readFileSync(order));

  const ask = async (deadline, answer) => {
    await card.getByLabel("Deadline").fill(deadline);
    await user.click("Find the least");
    await card.getByText(answer).waitFor();
  };
  await ask("soon", "soon is not a time");
  await ask("1ms", "No number of workers is enough.");
  await ask("8s", "The fewest workers");
  const { least } = json(await commandOf(card), folder);
  assert.equal(
    await card.locator(".answer").last().innerText(),
    `The fewest workers: ${least.value}.`,
  );

  await user.page.evaluate(() => scrollTo(0, 600));
  await user.pick("deadline");
  assert.ok(await card.isHidden());
  assert.equal(await user.page.evaluate(() => scrollY), 0);

  await user.back();
  await user.page.getByRole("tab", { name: "Files" }).click();
  await user.click("Remove sample.joblog");
  assert.ok(await card.isHidden());
});

test("a log without start times shows its replay, on the workers that the user names", async (t) => {
  const [user, folder] = [await site.visit(t), "tests/logs/cases"];
  const card = user.page.locator("#log");
  await user.open([join(folder, "junit.xml")]);
  await card.getByText("This log has no start times").waitFor();
  await card.getByLabel("Workers").fill("3");
  await user.click("Replay");
  await card.getByText("--workers 3").waitFor();
  await user.reload();
  await card.getByText("--workers 3").waitFor();
  const { verdict } = json(await commandOf(card), folder);
  assert.equal(await card.locator(".answer").innerText(), shown([verdict]));
  assert.deepEqual(await card.locator(".gantt b").allInnerTexts(), ["simulated"]);
});

test("Papers lists each claim with the command's verdict and numbers", async (t) => {
  const user = await site.visit(t);
  await user.click("Papers");
  await user.page.getByRole("combobox", { name: "Paper" }).selectOption({ index: 2 });
  await user.page.getByText("gridsched reproduce replication").waitFor();
  const listed = await user.page.locator(".claims li").allInnerTexts();
  const expected = json(["reproduce", "replication"]).claims.map(
    (it) =>
      `${it.verdict} ${it.claim} Paper ${it.paper_value} Ours ${it.our_value} ` +
      `Check ${it.criterion}: ${it.passed} of ${it.checks}`,
  );
  assert.deepEqual(listed.map(flat), expected);
});

const replication = (workload) => `version = 1
kind = "replication"
policies = ["single"]
platform.clusters = [{ nodes = 4, speed = 2 }]
workload = { ${workload} }
`;

test("the calculator starts from the scenario, and says when its data is a sample", async (t) => {
  const [user, folder] = [await site.visit(t), scratch(t)];
  const card = user.page.locator("#calculator");
  // At speed 2, a copy misses 10 s with chance 1/e, and e^5 is the first power above 100.
  await user.write(replication("mean_work = 20, deadline = 10"));
  await card.getByText("Start 5 replicas.").waitFor();
  assert.match(await card.innerText(), /These are the scenario's values/);

  await user.pick("replication");
  await card.getByText("--mtbf 200s --mttr 50s").waitFor();
  const { count } = json(await commandOf(card));
  assert.match(await card.locator(".answer").innerText(), new RegExp(`^Start ${count} replicas`));

  await card.getByLabel("Question").selectOption({ index: 2 });
  await card.getByText("These run times are a made-up sample").waitFor();

  // Half of these are in time, and 2^7 is the first power above 100.
  const files = {
    "own.toml": replication('file = "runs.csv", column = "b", unit = "ms", deadline = "2ms"'),
    "runs.csv": "a,b\n9,1\n9,3\n",
  };
  await card.getByRole("textbox", { name: "Quantile" }).fill("90%");
  await user.open(files);
  await card.getByText("solve hedge --quantile '90%'").waitFor();
  await card.getByLabel("Question").selectOption({ index: 0 });
  await card.getByText("Start 7 replicas.").waitFor();
  assert.match(await card.innerText(), /speeds are left out/);
  writeFileSync(join(folder, "runs.csv"), files["runs.csv"]);
  assert.equal(json(await commandOf(card), folder).count, 7);
});

test("the calculator does not round a miss up to the confidence", async (t) => {
  const user = await site.visit(t);
  const card = user.page.locator("#calculator");
  await user.write(replication("deadline = 1"));
  await card.getByLabel("What is known of a copy").selectOption({ index: 1 });
  await card.getByRole("textbox", { name: "P", exact: true }).fill("0.989999");
  await card.getByText("--p 0.989999").waitFor();
  const rows = await cells(user, "Choices");
  assert.deepEqual(rows[0], ["1", "just under 99%"]);
  const printed = flat(cli(await commandOf(card)));
  for (const [, chance] of rows) assert.ok(printed.includes(`%) ${chance} `), chance);
});
