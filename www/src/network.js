// Fetches the site's own files.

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
