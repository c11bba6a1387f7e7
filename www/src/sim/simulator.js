// Downloads the simulator. After that the page needs no network.

import { XzReadableStream } from "xz-decompress";
import init from "../../pkg/gridsched.js";
import { download, Offline } from "../network.js";

/** @typedef {{ module: WebAssembly.Module, workerAddress: string }} Simulator */

/** @type {Promise<Simulator> | undefined} */
let pending;
/** @type {() => void} */
let announce;

/** Whether the page's own thread may call the package, as it does to change a scenario's text. */
export let hasArrived = false;
/** @type {Promise<void>} */
export const arrival = new Promise((resolve) => (announce = resolve));

/** Fails with `Offline`, and then tries again at the next call. */
export function simulator() {
  return (pending ??= load().catch((error) => {
    pending = undefined;
    // A connection that breaks half way fails the reading, not the request.
    throw error instanceof WebAssembly.CompileError ? error : new Offline();
  }));
}

/** @param {Response} packed */
async function compile(packed) {
  const bytes = new XzReadableStream((await packed.blob()).stream());
  return WebAssembly.compile(await new Response(bytes).arrayBuffer());
}

async function load() {
  const [module, worker] = await Promise.all([
    download("gridsched.wasm.xz").then(compile),
    download("worker.js").then((response) => response.blob()),
  ]);
  await init({ module_or_path: module });
  hasArrived = true;
  announce();
  return { module, workerAddress: URL.createObjectURL(worker) };
}
