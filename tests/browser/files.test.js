import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { gunzipSync, gzipSync } from "node:zlib";
import { unzipSync, zipSync } from "fflate";
import { fromFragment } from "../../www/src/keep/link.js";
import { cli, data, needsData, scratch, startSite } from "./harness.js";
import { plain } from "./scenarios.js";

const site = await startSite();
after(site.stop);

const CHAIN = "digraph { a [size=4]; b [size=6]; a -> b }";
const naming = (path) => plain({ nodes: 1 }).replace("tasks = 40", `file = "${path}"`);
const zip = (files) =>
  zipSync(Object.fromEntries(Object.entries(files).map(([name, it]) => [name, Buffer.from(it)])));

function writeAll(folder, files) {
  for (const [path, bytes] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), bytes);
  }
  return folder;
}

/** Unpacks the page's download, and runs the command that the page shows. */
async function runExported(t, user) {
  const folder = writeAll(scratch(t), unzipSync(await user.exported("Scenario and files as ZIP")));
  await user.click("Export");
  const command = (await user.text("dialog pre")).split(" ").slice(1);
  await user.click("Close");
  return cli([...command, "--json"], folder);
}

test("a scenario from Windows can be dropped on the page", async (t) => {
  const user = await site.visit(t);
  const dataTransfer = await user.page.evaluateHandle(
    (text) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], "My Grid.TOML"));
      return transfer;
    },
    `\ufeff${plain().replaceAll("\n", "\r\n")}`,
  );
  await user.page.dispatchEvent("#comparison", "drop", { dataTransfer });
  assert.equal(await user.text("#notice p"), "Opened My Grid.TOML.");
  await user.settled();
  assert.equal(await user.mean("makespan_s"), 10);
  assert.equal(await user.scenario(), plain());
});

test("a wrong file gives a message and changes nothing", async (t) => {
  const user = await site.visit(t);
  await user.write(plain());
  for (const [name, text, message] of [
    ["empty.toml", "", /empty.toml is empty/],
    ["Cargo.toml", '[package]\nname = "a"\n', /Cargo.toml is not a scenario/],
    ["cut.csv.gz", gzipSync(randomBytes(999)).subarray(0, 500), /cut.csv.gz cannot be read/],
    ["photo.png", "\x89PNG\0", /photo.png is not text/],
    ["notes.docx", "words", /notes.docx is not a file that gridsched reads/],
    ["times.csv", "seconds\n1\nsoon\n", /times.csv:3:1: /],
    ["grid.xml", '<platform version="4.1"><zone', /grid.xml:1:/],
    ["all.zip", "words", /all.zip cannot be read/],
  ]) {
    assert.match(await user.open({ [name]: text }), message);
  }
  assert.equal(await user.scenario(), plain());
  assert.equal(await user.mean("makespan_s"), 10);
});

test("a file that only a comment names is used, and a workflow gets three policies", async (t) => {
  const user = await site.visit(t);
  await user.pick("workflow");
  const tasks = [
    { name: "a", runtime: 4 },
    { name: "b", runtime: 6, parents: ["a"] },
  ];
  const text = JSON.stringify({ workflow: { jobs: tasks } });
  assert.equal(await user.open({ "montage.json": text }), "Opened montage.json.");
  const results = await user.results();
  // Both tasks go to the preset's fastest node, of speed 2.
  assert.equal(JSON.parse(results).results[1].metrics.makespan_s.mean, 5);
  const changes = ["workflow.file=montage.json", "policies=best,heft,fcfs", "faults.forced="];
  const words = ["run", "workflow", "--json", ...changes.flatMap((change) => ["--set", change])];
  assert.equal(results, cli(words, writeAll(scratch(t), { "montage.json": text })));

  await user.open({ "chain.dot": CHAIN });
  assert.equal(await user.text("#scenario-name"), "chain");
  await user.open({ "costs.csv": "task,p0,p1\na,1,9\nb,2,9\n" });
  assert.equal(await user.mean("makespan_s"), 3);
});

test("a table is read in any form that the command reads", async (t) => {
  const user = await site.visit(t);
  await user.write(plain({ nodes: 1 }));
  const wide = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
  for (const [name, bytes, seconds] of [
    ["tabs.txt", "task\tseconds\na\t1\nb\t2\n", 3],
    ["little.csv", wide("task,seconds\r\nä,4\r\n"), 4],
    ["big.csv", wide("seconds\n5\n").swap16(), 5],
    ["two.csv.gz", Buffer.concat([gzipSync("seconds\n2\n"), gzipSync("4\n")]), 6],
  ]) {
    assert.equal(await user.open({ [name]: bytes }), `Opened ${name}.`);
    assert.equal(await user.mean("makespan_s"), seconds, name);
  }
});

// Of the two hosts, one is at a tenth of its speed and one at four tenths, so 10 s of work take 20 s.
const LAB = {
  "lab/README.md": "# Our lab\n",
  "lab/.git/HEAD": "ref",
  "lab/run/lab.toml": `version = 1
kind = "load-sharing"
policies = ["ss"]
platform.file = "../lab.xml"
workload = { tasks = 10, bytes_per_task = 0 }
`,
  "lab/lab.xml": `<platform version="4.1"><zone id="z" routing="Full">
<host id="a" speed="1f" speed_file="a/speed.profile"/>
<host id="b" speed="1f" speed_file="b/speed.profile"/>
<link id="l" bandwidth="1GBps" latency="0s"/>
<route src="a" dst="b"><link_ctn id="l"/></route></zone></platform>`,
  "lab/a/speed.profile": "0 0.1\n",
  "lab/b/speed.profile": "0 0.4\n",
};

test("a ZIP file or a folder keeps its paths, and its export runs", async (t) => {
  const user = await site.visit(t);
  const folder = join(writeAll(scratch(t), LAB), "lab");
  const choose = async () => {
    await user.page.getByRole("tab", { name: "Files" }).click();
    const chooser = user.page.waitForEvent("filechooser");
    await user.click("Choose a folder");
    await (await chooser).setFiles(folder);
  };
  const drop = async () => {
    const protocol = await user.page.context().newCDPSession(user.page);
    const data = { items: [], files: [folder], dragOperationsMask: 1 };
    for (const type of ["dragEnter", "dragOver", "drop"]) {
      await protocol.send("Input.dispatchDragEvent", { type, x: 700, y: 100, data });
    }
  };
  for (const open of [() => user.open({ "lab.zip": zip(LAB) }), choose, drop]) {
    await user.pick("workflow");
    await user.arrive(open);
    const message = "Opened 4 files. Not used: no scenario names lab/README.md.";
    assert.equal(await user.text("#notice p"), message);
    assert.ok(Math.abs((await user.mean("makespan_s")) - 20) < 1e-3);
  }
  assert.equal(await user.results(), await runExported(t, user));
});

test("a link carries only the files in use, and lists them", async (t) => {
  const user = await site.visit(t);
  const shared = async () => {
    await user.click("Share");
    const link = await user.page.getByRole("textbox", { name: "Link" }).inputValue();
    const listed = await user.page.locator("dialog li").allInnerTexts();
    await user.click("Close");
    const { files } = await fromFragment(new URL(link).hash);
    assert.deepEqual(
      listed,
      files.map(([name]) => name),
    );
    return listed;
  };
  await user.open({ "mine.toml": naming("private.csv"), "private.csv": "seconds\n1\n" });
  await user.open({ "public.csv": "seconds\n2\n" });
  assert.deepEqual(await shared(), ["public.csv"]);
  await user.back();
  await user.write(`${plain()}# file = "private.csv"\n`);
  assert.deepEqual(await shared(), []);
});

test("a log becomes a project that keeps it, or else the scenario's run times", async (t) => {
  const user = await site.visit(t);
  await user.write(plain({ nodes: 1 }));
  const log = "task,start,time,worker\na,0,4,w1\nb,0,9,w2\nc,5,6,w1\n";
  await user.open({ "run.csv": log });
  await user.arrive(() => user.click("Use in the scenario"));
  assert.equal(await user.mean("makespan_s"), 19);
  await user.back();
  await user.reload();
  const folder = writeAll(scratch(t), { "run.csv": log });
  cli(["fit", "run.csv", "--out", "run.toml"], folder);
  const files = unzipSync(await user.exported("Scenario and files as ZIP"));
  const written = readdirSync(folder);
  assert.deepEqual(Object.keys(files).sort(), [...written, "gridsched-advice.json"].sort());
  for (const name of written) {
    assert.deepEqual(Buffer.from(files[name]), readFileSync(join(folder, name)));
  }
  await user.pick("workflow");
  await user.open({ "run.zip": zip(files) });
  await user.page.getByText("gridsched advise run.csv").waitFor();
});

test("results are saved under a name of their own, with every policy's metrics", async (t) => {
  const user = await site.visit(t);
  await user.pick("reschedule-lab");
  const { results } = JSON.parse(await user.results());
  const metrics = new Set(results.flatMap(({ metrics }) => Object.keys(metrics)));
  assert.ok(metrics.size > Object.keys(results[0].metrics).length);
  const headings = String(await user.exported("Results as CSV")).split("\n")[0];
  for (const metric of metrics) assert.ok(headings.includes(`"${metric}"`), metric);

  await user.open({ "bwa.toml": naming("bwa.csv"), "bwa.csv": "seconds\n1\n" });
  const saved = user.page.waitForEvent("download");
  await user.exported("Results as CSV");
  assert.equal((await saved).suggestedFilename(), "bwa-results.csv");
});

test("files too long for a link are offered as a download that opens again", async (t) => {
  const user = await site.visit(t);
  await user.write(plain());
  await user.open({ "times.csv": ["seconds", ...randomBytes(20_000)].join("\n") });
  const results = await user.results();
  await user.click("Share");
  assert.match(await user.text("dialog[open]"), /too long for a link/);
  const sent = await user.download("Download");

  const other = await site.visit(t);
  await other.open({ "sent.zip": sent });
  await other.page.reload();
  await other.settled();
  assert.equal(await other.results(), results);
});

test("measured times on a SimGrid platform with profiles", needsData, async (t) => {
  const user = await site.visit(t);
  await user.open([data("tasks/bwa.csv"), data("platforms/small_platform_failures.xml")]);
  assert.match(await user.text("#fault"), /\.profile: it is not attached/);
  await user.open(
    readdirSync(data("platforms/profiles")).map((name) => data(`platforms/profiles/${name}`)),
  );
  assert.equal(await user.text("#fault"), "");
  assert.equal(await user.results(), await runExported(t, user));
});

test("a file that came gzipped is exported gzipped", async (t) => {
  const user = await site.visit(t);
  await user.open({ "times.csv.gz": gzipSync("seconds\n3\n") });
  const files = unzipSync(await user.exported("Scenario and files as ZIP"));
  assert.equal(String(gunzipSync(files["times.csv.gz"])), "seconds\n3\n");
});
