// A Web Worker with the simulator in it. Ending the worker is how a run is cancelled and how its
// memory is returned, so each scenario gets an engine of its own.

/** @import { Diagnostic } from "../../pkg/gridsched.js" */
/** @import { Calls } from "./calls.js" */

/** The engine was stopped before it answered. */
export class Stopped extends Error {}

/** The simulator refused its input. */
export class Refused extends Error {
  /** @param {Diagnostic} fault */
  constructor(fault) {
    super([fault.message, fault.help].filter(Boolean).join("; "));
    this.fault = fault;
  }
}

/** @type {Promise<WebAssembly.Module> | undefined} */
let module;

/** Downloads the simulator once. */
function compiled() {
  const address = new URL("gridsched.wasm", document.baseURI);
  return (module ??= WebAssembly.compileStreaming(fetch(address)));
}

export class Engine {
  #worker;
  #started;
  /** Answers come in the order of the calls. @type {{ resolve: Function, reject: Function }[]} */
  #waiting = [];
  stopped = false;
  /** @type {(done: number) => void} */
  onProgress = () => {};

  constructor() {
    this.#worker = new Worker(new URL("worker.js", document.baseURI), { type: "module" });
    this.#started = compiled().then((module) => this.#worker.postMessage(module));
    this.#worker.onerror = () => this.stop(new Error("The simulator could not be started."));
    this.#worker.onmessage = ({ data }) => {
      if ("progress" in data) this.onProgress(data.progress);
      else if ("crash" in data) this.stop(new Error(data.crash));
      else if ("fault" in data) this.#waiting.shift()?.reject(new Refused(data.fault));
      else this.#waiting.shift()?.resolve(data.value);
    };
  }

  /**
   * @template {keyof Calls} Name
   * @param {Name} name
   * @param {Parameters<Calls[Name]>} values
   * @returns {Promise<ReturnType<Calls[Name]>>}
   */
  async call(name, ...values) {
    await this.#started;
    if (this.stopped) throw new Stopped();
    this.#worker.postMessage({ name, values });
    return new Promise((resolve, reject) => this.#waiting.push({ resolve, reject }));
  }

  /** @param {Error} reason What the calls that are still open fail with. */
  stop(reason = new Stopped()) {
    this.stopped = true;
    this.#worker.terminate();
    for (const { reject } of this.#waiting.splice(0)) reject(reason);
  }
}
