// Fetches the site's own files.

import { dismiss, notify } from "./notice.js";

export class Offline extends Error {
  constructor() {
    super("Part of the page could not be downloaded. Check your connection; your work is kept.");
  }
}

/** @param {string} name */
export async function download(name) {
  const response = await fetch(name).catch(() => undefined);
  if (!response?.ok) throw new Offline();
  return response;
}

/**
 * For what the page cannot start without: each failure is shown, and the user may try again.
 * @param {string} name
 * @returns {Promise<any>}
 */
export async function downloadJson(name) {
  for (;;) {
    try {
      return await (await download(name)).json();
    } catch {
      await new Promise((retry) => {
        notify(new Offline().message, { error: true, action: ["Retry", () => retry(true)] });
        addEventListener("online", () => (dismiss(), retry(true)), { once: true });
      });
    }
  }
}
