import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { cli, gridsched, scratch, siteBytes } from "./harness.js";
import { plain } from "./scenarios.js";

const PROGRAM = `
import { ChunkScheduler, Scenario, solveM } from "gridsched-wasm";

const report = new Scenario(${JSON.stringify(plain())}, { set: ["workload.tasks=80"] }).run();
const scheduler = new ChunkScheduler("gss", 100, 1, { maxChunk: 30 });
scheduler.join(0);
const reply = scheduler.request(0, 0);
const size = reply.status === "run" ? reply.lease.size : 0;
const { m } = solveM({ n: 10, p: 0.5, confidence: "99%" });
console.log([report.results[0].metrics.makespan_s.mean, m, size].join());

// @ts-expect-error: the types know the options
export const misspelt = () => solveM({ confidense: 0.9 });
`;

test("packed and installed elsewhere, the package works in Node and has types", (t) => {
  const cwd = scratch(t);
  const run = (program, ...words) => execFileSync(program, words, { cwd, encoding: "utf8" }).trim();
  const tarball = run("npm", "pack", "--silent", resolve("www/pkg"));
  writeFileSync(join(cwd, "package.json"), '{ "type": "module" }');
  run("npm", "install", "--silent", "--offline", "--no-audit", `./${tarball}`);
  writeFileSync(join(cwd, "main.js"), PROGRAM);
  assert.equal(run("node", "main.js"), "20,33,30");
  copyFileSync("tests/released/0.1.0/npm/program.js", join(cwd, "released.js"));
  assert.deepEqual(JSON.parse(run("node", "released.js")), [
    // Two nodes end eight tasks of 10 s at 40 s, and then one of them runs the 30 s task.
    ["load-sharing", ["ss"], "1/1", 70, 1, 70, null, 0, 0, "version,policy"],
    [[0, 4, 0], "wait", true, 9, 1, false, true, null, true, "done", 4, 3],
    [7, 33, "6.585"],
    11,
    [true, true],
  ]);
  copyFileSync("tests/released/0.2.0/npm/program.js", join(cwd, "manual.js"));
  assert.deepEqual(JSON.parse(run("node", "manual.js")), {
    simulated: ["string", "number", "load-sharing", "function", "function", "function", true],
    exports: Array(4).fill("function"),
    m: 33,
    dispatched: 1000,
    starts: 3,
    hasFailed: false,
    diagnostic: ["message", "help", "place"],
  });
  const checks = [
    "--checkJs",
    "--noEmit",
    "--strict",
    "--module",
    "nodenext",
    "--target",
    "esnext",
  ];
  run(resolve("node_modules/.bin/tsc"), ...checks, "main.js", "released.js", "manual.js");
});

for (const { name, text } of gridsched.presets()) {
  test(`${name} gives the same bytes natively and in wasm`, () => {
    const scenario = new gridsched.Scenario(text, { set: ["runs=2"] });
    assert.equal(scenario.runJson(), cli(["run", name, "--json", "--set", "runs=2"]));
  });
}

test("bad input throws an error with its place", () => {
  const load = () => new gridsched.Scenario(plain({ tasks: -1 }), { name: "mine.toml" });
  assert.throws(load, ({ message, diagnostic: { place } }) => {
    assert.deepEqual([place.file, place.line, place.column], ["mine.toml", 14, 9]);
    return message.startsWith("mine.toml:14:9: ");
  });
  assert.throws(() => gridsched.solveReplicas({ p: 0.5, confidence: 99 }), /99/);
  assert.throws(() => new gridsched.Scenario(plain()).trace(1), /policy must be .* 0 to 0/);
});

test("options and answers cross the boundary as JSON would", () => {
  assert.throws(() => gridsched.solveM({ n: 3, p: 0.5, confidense: 0.9 }), /unknown field/);
  assert.equal(gridsched.solveM({ n: 10, p: 0.5, rate: undefined }).m, 33);
  const words = ["solve", "m", "--n", "3", "--mean-time", "60s", "--deadline", "90s", "--json"];
  assert.deepEqual(
    gridsched.solveM({ n: 3, mean_time: "60s", deadline: "90s" }),
    JSON.parse(cli(words)),
  );
  const seed = 2 ** 62;
  assert.equal(new gridsched.Scenario(plain(), { set: [`seed=${BigInt(seed)}`] }).run().seed, seed);
});

test("the whole site is at most 1.7 MB gzipped", () => {
  assert.ok(siteBytes() <= 1.7e6, `it is ${siteBytes()} bytes`);
});
