// The form, and what the page says while it waits.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { cli, gridsched, startSite } from "./harness.js";
import { plain } from "./scenarios.js";

const site = await startSite();
after(site.stop);

const preset = (name) => gridsched.presets().find((it) => it.name === name).text;
const part = ({ page }, path) => page.locator(`[id="field-${path.replaceAll(".", "-")}"]`);
const faultAt = (user, path) => part(user, `${path}.fault`).innerText();
const labels = ({ page }) => page.locator("#comparison th[scope=row]").allInnerTexts();

/** The form of this text, with all its sections open. */
async function formOf(t, text, options) {
  const user = await site.visit(t, options);
  await user.write(text);
  await user.page.getByRole("tab", { name: "Form" }).click();
  await unfold(user);
  return user;
}

function unfold({ page }) {
  return page.locator("#form details").evaluateAll((all) => all.forEach((it) => (it.open = true)));
}

async function set(user, path, value) {
  await part(user, path).fill(value);
  await user.settled();
}

async function add(user, path, position) {
  await part(user, `${path}.add`).click();
  await part(user, `${path}.${position}`).waitFor();
  await user.settled();
}

test("a value that is cleared keeps its comment, and one typed again its line", async (t) => {
  const user = await formOf(t, plain());
  const nodes = part(user, "platform.clusters.0.nodes");
  await nodes.press("End");
  await nodes.press("Backspace");
  assert.equal(await user.scenario(), plain().replace("nodes = 4", "# nodes = 4"));
  await nodes.pressSequentially("16");
  assert.equal(await user.scenario(), plain({ nodes: 16 }));
});

test("a label that quotes a parameter follows it", async (t) => {
  const user = await formOf(t, preset("replication").replace(/runs = \d+/, "runs = 2"));
  await set(user, "policies.1.copies", "8");
  assert.deepEqual(await labels(user), ["1 copy", "8 copies", "20 copies"]);
  assert.equal(await part(user, "policies.1").innerText(), "8 copies");
  assert.equal(await part(user, "policies.1.label").inputValue(), "8 copies");
  await set(user, "policies.1.copies", "20");
  assert.deepEqual(await labels(user), ["1 copy", "replicas copies=20", "20 copies"]);
});

test("entries are headed by their names, and a double click removes one", async (t) => {
  const user = await formOf(t, plain());
  await add(user, "platform.clusters", 1);
  await add(user, "platform.clusters", 2);
  await set(user, "platform.clusters.2.name", "lab");
  const headings = () => part(user, "platform.clusters").locator("~ details > summary");
  assert.deepEqual(await headings().allInnerTexts(), ["a", "a2", "lab"]);
  await unfold(user);
  await user.page.getByRole("button", { name: "Remove a", exact: true }).dblclick({ delay: 30 });
  assert.deepEqual(await headings().allInnerTexts(), ["a2", "lab"]);
});

test("hosts are typed with commas, and removing the last failure leaves no trace", async (t) => {
  const user = await formOf(t, plain());
  await add(user, "platform.failures", 0);
  await set(user, "platform.failures.0.hosts", "a-1, a-2");
  assert.equal(await user.text("#fault"), "");
  assert.match(await user.scenario(), /\[\[platform.failures\]\][^[]*hosts = \["a-1", "a-2"\]/);
  await user.click("Remove a-1, a-2");
  assert.equal(await user.scenario(), plain());
});

test("an entry that the scenario cannot have is declined, with the reason", async (t) => {
  const text = preset("deadline").replace(/runs = \d+/, "runs = 1");
  const user = await formOf(t, text);
  await part(user, "platform.failures.add").click();
  assert.match(await faultAt(user, "platform.failures"), /Platform cannot be used with .* Grid/);
  assert.equal(await user.scenario(), text);

  await set(user, "platform.file", "a.xml");
  assert.notEqual(await user.text("#fault"), "");
  await set(user, "jobs.count", "445");
  await set(user, "platform.file", "");
  assert.equal(await user.text("#fault"), "");
  assert.equal(await user.scenario(), text);
});

for (const [name, declined] of [
  ["load-sharing", []],
  ["replication", []],
  // Its tasks state a time for each of three hosts.
  ["workflow-classic", ["platform.clusters"]],
  ["datagrid", []],
  ["deadline", ["platform", "servers", "network"]],
]) {
  test(`each Add in ${name} leaves a scenario that runs`, async (t) => {
    const text = `runs = 1\n${preset(name).replace(/^runs = .*/m, "")}`;
    const user = await formOf(t, text);
    const lists = await user.page
      .locator('#form [id$="-add"]')
      .evaluateAll((all) => all.map(({ id }) => id.split("-").slice(1, -1).join(".")));
    assert.ok(lists.length > 2);
    for (const path of lists) {
      await unfold(user);
      if (declined.some((start) => path.startsWith(start))) {
        await part(user, `${path}.add`).click();
        assert.match(await faultAt(user, path), /cannot be used with|for all \d+ cores/);
      } else if (path === "workflow.files") {
        // Only the user can supply the file that this entry names.
        await add(user, path, 0);
        assert.match(await faultAt(user, `${path}.0.file`), /it is not attached/);
        await user.arrive(() => part(user, `${path}.0`).locator("~ button").click());
      } else await add(user, path, await part(user, path).locator("~ details").count());
      assert.equal(await user.text("#fault"), "", path);
    }
  });
}

test("a fault is shown at its field, in the form's words, and can be mended there", async (t) => {
  const user = await formOf(t, plain());
  const nodes = "platform.clusters.0.nodes";
  for (const [path, value, words] of [
    [nodes, "0", /^The platform has no hosts; give a cluster at least one node/],
    [nodes, "inf", /^inf does not fit here; give a whole number/],
    [nodes, "many", /^many does not fit here/],
    [nodes, "[1,", /does not fit here/],
    [nodes, "9".repeat(30), /overflow|too large/],
    ["platform.lan.bandwidth", "", /^Bandwidth needs a value\.$/],
    ["platform.lan.latency", "3 parsecs", /try 30ms, 1.5s or 6h/],
  ]) {
    const before = await part(user, path).inputValue();
    await set(user, path, value);
    assert.match(await faultAt(user, path), words);
    assert.equal(await part(user, path).getAttribute("aria-invalid"), "true");
    await set(user, path, before);
    assert.equal(await user.page.locator("#form :is(.fault, [aria-invalid])").count(), 0);
    assert.equal(await user.scenario(), plain());
  }
  await set(user, nodes, "0");
  assert.match(await user.text("#fault"), /^Platform › Clusters › a › Nodes: The platform has no/);
  await user.click("Show");
  assert.equal(await user.page.locator(":focus").getAttribute("data-name"), "Nodes");
});

test("a misspelt key has a field, in which it can be cleared", async (t) => {
  const user = await formOf(t, `${plain()}taks = 3\n`);
  assert.match(await faultAt(user, "workload.taks"), /^Unknown key taks/);
  await set(user, "workload.taks", "");
  assert.equal(await user.scenario(), plain());
});

test("a key set in the form means what --set means", async (t) => {
  const user = await formOf(t, plain());
  await set(user, "workload.file", "times.csv");
  assert.equal(await part(user, "workload.tasks").inputValue(), "");
  await set(user, "workload.tasks", "12");
  assert.equal(await part(user, "workload.file").inputValue(), "");
  assert.equal(await user.mean("makespan_s"), 3);
});

test("results from before a change are marked until new ones come", async (t) => {
  const user = await formOf(t, plain());
  const stale = user.page.locator("#comparison[data-stale], #timeline[data-stale]");
  assert.equal(await stale.count(), 0);
  await set(user, "workload.tasks", "-1");
  assert.equal(await stale.count(), 2);
  assert.match(await user.text("#status"), /out of date/);
  await part(user, "workload.tasks").fill("100000");
  await part(user, "runs").fill("100000");
  await user.page.locator("#progress[value]").waitFor();
  await user.click("Cancel");
  assert.equal(await stale.count(), 2);
  await set(user, "runs", "1");
  assert.equal(await stale.count(), 0);
});

test("on a phone the headline stays in view, and Escape goes to the table and back", async (t) => {
  const text = plain({ policies: '{ name = "css", chunk = 40, label = "halves" }' });
  const user = await formOf(t, text, { viewport: { width: 390, height: 700 } });
  const { page } = user;
  const isInView = async (selector) => {
    const { y, height } = await page.locator(selector).boundingBox();
    return y >= 0 && y + height <= 700;
  };
  await part(user, "workload.tasks").scrollIntoViewIfNeeded();
  await set(user, "workload.tasks", "80");
  // Two of the four hosts get all the work, and so take twice as long as they need.
  assert.match(await user.text("#glance dl"), /^halves\s+100%$/);
  assert.ok((await isInView("#glance")) && (await isInView("#field-workload-tasks")));
  await page.keyboard.press("Escape");
  assert.ok(await isInView("#comparison table"));
  await page.keyboard.press("Escape");
  assert.equal(await page.locator(":focus").getAttribute("id"), "field-workload-tasks");
  await user.click("Go to the table");
  await user.click("Back to the form");
  assert.ok(await isInView("#field-workload-tasks"));
});

test("an edit made before the simulator arrives is kept, through a reload too", async (t) => {
  const user = await formOf(t, plain());
  const { page } = user;
  let arrive;
  const allowed = new Promise((resolve) => (arrive = resolve));
  await page.route("**/*.wasm.xz", (route) => allowed.then(() => route.continue()).catch(() => {}));
  await page.reload();
  await part(user, "workload.tasks").fill("80");
  assert.match(await user.text("#status"), /Downloading/);
  await page.reload();
  await part(user, "platform.clusters.0.nodes").fill("2");
  arrive();
  await user.settled();
  assert.equal(await user.scenario(), plain({ tasks: 80, nodes: 2 }));
  assert.equal(await part(user, "workload.tasks").inputValue(), "80");
  assert.equal(await user.mean("makespan_s"), 40);
});

test("a failed download gives a message and a retry, and after one no network is needed", async (t) => {
  const user = await site.visit(t);
  const { page } = user;
  // A request that really fails would be logged as an error, which fails any test.
  await page.addInitScript(() => {
    const fetchOnline = fetch;
    window.fetch = (name) =>
      String(name).endsWith(sessionStorage.lost)
        ? Promise.reject(new TypeError())
        : fetchOnline(name);
  });
  for (const lost of [".json", ".wasm.xz", "worker.js"]) {
    await page.evaluate((name) => (sessionStorage.lost = name), lost);
    await page.reload();
    await page.getByText("Check your connection").waitFor();
    await page.evaluate(() => delete sessionStorage.lost);
    await user.click("Retry");
    await page.locator("#comparison tbody tr").first().waitFor();
    assert.equal(await page.getByText("Check your connection").count(), 0);
  }
  await page.context().setOffline(true);
  await user.pick("load-sharing");
  await user.pick("replication");
  await page.locator("#calculator input").first().waitFor();
  assert.equal(await user.results(), cli(["run", "replication", "--json"]));
});

test("a large file shows that it is being read", async (t) => {
  const user = await formOf(t, plain());
  await user.page.locator("#status").evaluate((status) => {
    const note = () => (window.seen = `${window.seen} ${status.textContent}`);
    new MutationObserver(note).observe(status, { childList: true });
  });
  await user.open({ "times.csv": `seconds\n${`1.${"0".repeat(100)}\n`.repeat(20_000)}` });
  const seen = await user.page.evaluate(() => window.seen);
  assert.match(seen, /Opening times.csv….*Reading 2.06 MB of files….*Running….*1 run in/);
});
