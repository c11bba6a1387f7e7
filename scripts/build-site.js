// Bundles www/ and the wasm package into www/dist, a folder of static files.
import { execFileSync } from "node:child_process";
import { cp, rm, writeFile } from "node:fs/promises";
import { basename, resolve } from "node:path";
import { build } from "esbuild";

const outdir = "www/dist";

await rm(outdir, { recursive: true, force: true });
/** @type {import("esbuild").BuildOptions} */
const options = { outdir, bundle: true, format: "esm", minify: true, target: "es2022" };
// In one piece, so that nothing is left to fetch when the network may be gone.
await build({ ...options, entryPoints: ["www/src/main.js"] });
await build({ ...options, entryPoints: ["www/styles/main.css"] });
await build({ ...options, entryPoints: ["www/src/sim/worker.js"] });
// xz makes it 30% smaller than a server's gzip would. Its bytes have no alignment, hence `pb=0`.
await cp("www/pkg/gridsched_bg.wasm", `${outdir}/gridsched.wasm`);
execFileSync("xz", ["--check=crc32", "--lzma2=preset=6e,lc=4,pb=0", `${outdir}/gridsched.wasm`]);
for (const file of ["www/index.html", "www/icon.svg", "sim/presets/sample.joblog"])
  await cp(file, `${outdir}/${basename(file)}`);

// With these the page draws its heading and form before the simulator has arrived.
const { kinds, presets } = await import(resolve("www/pkg/node.js"));
await writeFile(`${outdir}/kinds.json`, JSON.stringify(kinds()));
await writeFile(`${outdir}/presets.json`, JSON.stringify(presets()));
