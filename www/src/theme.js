// Light or dark. The style sheet holds the colours; canvases read them from here.

export const SERIES_COLOURS = 8;
const STORAGE_KEY = "gridsched-theme";
const system = matchMedia("(prefers-color-scheme: dark)");

/** @param {string} name A custom property, without its dashes. */
export function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/**
 * The custom property for the series or policy at `position`.
 * @param {number} position
 */
export function seriesColour(position) {
  return `series-${position % SERIES_COLOURS}`;
}

/** A browser that blocks storage throws at the very mention of it. */
function allowedStorage() {
  try {
    return localStorage;
  } catch {
    return undefined;
  }
}

function systemTheme() {
  return system.matches ? "dark" : "light";
}

/** @param {string} theme */
function apply(theme) {
  document.documentElement.dataset.theme = theme;
  dispatchEvent(new Event("themechange"));
}

/** @param {HTMLElement} toggle */
export function followTheme(toggle) {
  const storage = allowedStorage();
  const follow = () => apply(storage?.getItem(STORAGE_KEY) ?? systemTheme());
  follow();
  system.addEventListener("change", follow);
  addEventListener("storage", ({ key }) => key === STORAGE_KEY && follow());
  toggle.addEventListener("click", () => {
    const theme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
    apply(theme);
    // Going back to the system's theme means following the system again.
    if (theme === systemTheme()) storage?.removeItem(STORAGE_KEY);
    else storage?.setItem(STORAGE_KEY, theme);
  });
}
