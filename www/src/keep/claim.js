// A tab's claim to the project that it shows. The browser ends it with the tab.

export class Claim {
  /** @type {{ id: string, release: () => void, released: Promise<unknown> } | undefined} */
  #held;

  /**
   * Gives up any other claim, and returns whether this tab has the project `id`. Only secure
   * origins have locks; on others, a project is the tab's that saves it first.
   * @param {string} id
   * @returns {Promise<boolean>}
   */
  async take(id) {
    if (this.#held?.id === id || !navigator.locks) return true;
    this.#held?.release();
    await this.#held?.released;
    this.#held = undefined;
    return new Promise((answer) => {
      const released = navigator.locks.request(`gridsched:${id}`, { ifAvailable: true }, (lock) => {
        answer(lock !== null);
        if (!lock) return undefined;
        return new Promise((end) => (this.#held = { id, release: () => end(undefined), released }));
      });
      released.catch(() => answer(true));
    });
  }
}
