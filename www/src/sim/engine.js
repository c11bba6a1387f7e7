// A Web Worker with the simulator in it. Ending the worker is how a run is cancelled and how its
// memory is returned, so each scenario gets an engine of its own.

import { inPageTerms } from "../flags.js";
import { simulator } from "./simulator.js";

/** @import { Diagnostic } from "../../pkg/gridsched.js" */
/** @import { Calls } from "./calls.js" */

/** The engine was stopped before it answered. */
export class Stopped extends Error {}

/** The simulator refused its input. */
export class Refused extends Error {
  /** @param {Diagnostic} fault */
  constructor(fault) {
    const help = fault.help && inPageTerms(fault.help);
    const message = inPageTerms(fault.message);
    super([message, help].filter(Boolean).join("; "));
    this.fault = { ...fault, message, help };
  }
}

export class Engine {
  /** @type {Worker | undefined} */
  #worker;
  #started = simulator().then(
    (parts) => this.#start(parts),
    (error) => this.stop(error),
  );
  /** @type {Error | undefined} */
  #reason;
  /** Answers come in the order of the calls. @type {{ resolve: Function, reject: Function }[]} */
  #waiting = [];
  /** @type {(done: number) => void} */
  onProgress = () => {};

  get stopped() {
    return this.#reason !== undefined;
  }

  /** @param {import("./simulator.js").Simulator} parts */
  #start({ module, workerAddress }) {
    if (this.stopped) return;
    this.#worker = new Worker(workerAddress, { type: "module" });
    this.#worker.postMessage(module);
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
    if (this.#reason) throw this.#reason;
    this.#worker?.postMessage({ name, values });
    return new Promise((resolve, reject) => this.#waiting.push({ resolve, reject }));
  }

  /** @param {Error} reason What the calls that are still open fail with. */
  stop(reason = new Stopped()) {
    this.#reason ??= reason;
    this.#worker?.terminate();
    for (const { reject } of this.#waiting.splice(0)) reject(reason);
  }
}
