// Messages about something other than the scenario's text: the page's one notice, and warnings.

import { button, byId, fill, html, withCode } from "./dom.js";
import { inPageTerms } from "./flags.js";

/** A message that stays with the result that it is about. @param {string} text */
export function warning(text) {
  return html("div", { class: "notice error" }, html("p", {}, ...withCode(inPageTerms(text))));
}

/**
 * @param {string} text
 * @param {{ error?: boolean, action?: [string, () => unknown], untilEdit?: boolean }} options
 */
export function notify(text, { error = false, action, untilEdit = false } = {}) {
  const act = () => {
    dismiss();
    Promise.resolve(action?.[1]()).catch(notifyError);
  };
  const notice = html(
    "div",
    { class: error ? "notice error" : "notice", "data-until-edit": untilEdit },
    html("p", {}, text),
    action && button(action[0], act),
    button("×", dismiss, { "aria-label": "Dismiss", class: "quiet" }),
  );
  fill(byId("notice"), notice);
}

/** Takes away a notice that holds only until the next edit. */
export function noteEdit() {
  if (byId("notice").querySelector("[data-until-edit]")) dismiss();
}

export function dismiss() {
  fill(byId("notice"));
}

/** @param {unknown} error */
export function notifyError(error) {
  notify(error instanceof Error ? error.message : String(error), { error: true });
}
