// One project in the simulator. Results are repeatable, so if its engine has been stopped, another
// takes over when something more is asked.

import { Engine } from "./engine.js";

/** @import { Project } from "../keep/project.js" */
/** @import { Calls } from "./calls.js" */

/**
 * Started ahead of need, so that dragging a slider does not wait for a worker.
 * @type {Engine | undefined}
 */
let spare;

export function takeEngine() {
  const engine = spare && !spare.stopped ? spare : new Engine();
  spare = new Engine();
  return engine;
}

/** Asks what needs no scenario. @type {Engine["call"]} */
export const askOnce = (name, ...values) => {
  const engine = takeEngine();
  return engine.call(name, ...values).finally(() => engine.stop());
};

export class Session {
  /** @type {{ engine: Engine, loaded: Promise<unknown> } | undefined} */
  #live;
  #closed = false;
  /** @type {(done: number) => void} */
  onProgress = () => {};

  /** @param {Project} project */
  constructor(project) {
    this.project = project;
  }

  /**
   * @template {keyof Calls} Name
   * @param {Name} name
   * @param {Parameters<Calls[Name]>} values
   */
  async call(name, ...values) {
    if (!this.#live || (this.#live.engine.stopped && !this.#closed)) {
      const engine = takeEngine();
      engine.onProgress = (done) => this.onProgress(done);
      this.#live = { engine, loaded: engine.call("load", this.project) };
    }
    const { engine, loaded } = this.#live;
    await loaded;
    return engine.call(name, ...values);
  }

  /** Fails the open calls with `Stopped`. */
  interrupt() {
    this.#live?.engine.stop();
  }

  /** Fails later calls too. */
  close() {
    this.#closed = true;
    this.interrupt();
  }
}
