// Downloads the simulator. After that the page needs no network.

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
    // A connection that breaks half way fails the compiler, not the request.
    throw error instanceof TypeError || error.name === "AbortError" ? new Offline() : error;
  }));
}

async function load() {
  const [module, worker] = await Promise.all([
    WebAssembly.compileStreaming(download("gridsched.wasm")),
    download("worker.js").then((response) => response.blob()),
  ]);
  await init({ module_or_path: module });
  hasArrived = true;
  announce();
  return { module, workerAddress: URL.createObjectURL(worker) };
}
