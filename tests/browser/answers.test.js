// The page answers in words, with the command line's numbers.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { cli, gridsched, scratch, startSite } from "./harness.js";
import { cells, commandOf, flat, json, shown } from "./reading.js";

const site = await startSite();
after(site.stop);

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

test("Papers lists each claim with the command's verdict and numbers", async (t) => {
  const user = await site.visit(t);
  await user.click("Papers");
  await user.page.getByRole("combobox", { name: "Paper" }).selectOption({ index: 2 });
  await user.page.getByText("gridsched reproduce replication").waitFor();
  const items = user.page.locator(".claims li");
  const listed = (await items.allInnerTexts()).map((text) => flat(text).toLowerCase());
  const { claims } = json(["reproduce", "replication"]);
  assert.equal(listed.length, claims.length);
  for (const [at, it] of claims.entries()) {
    const opening = [it.verdict, it.depends_on.join(", "), it.claim, ...it.turns].join(" ");
    const expected =
      `${opening} Source ${it.source} Paper ${it.paper_value} Ours ${it.our_value} ` +
      `Check ${it.criterion}: ${it.passed} of ${it.checks} Chosen ${it.chosen[0].name}`;
    assert.ok(listed[at].startsWith(flat(expected).toLowerCase()), listed[at]);
  }
  const open = claims.findIndex(({ verdict }) => verdict === "depends on");
  const trials = items.nth(open).locator("details");
  await trials.locator("summary").click();
  assert.deepEqual(
    await trials.locator("p").allInnerTexts(),
    claims[open].trials.map((it) => `With ${it.setting}, it ${it.verdict}: ${it.our_value}`),
  );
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
