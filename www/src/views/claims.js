// What a paper claims, beside what our runs of its experiments show.

import { fill, html } from "../dom.js";
import { warning } from "../notice.js";
import { takeEngine } from "../sim/session.js";
import { command, headline, waiting } from "./parts.js";

/** @import { Claim } from "../../pkg/gridsched.js" */

/** Each verdict as said of several claims. @type {Record<string, string>} */
const OF_SEVERAL = {
  holds: "hold",
  "holds in part": "hold in part",
  calibrated: "are calibrated",
  "does not hold": "do not hold",
};
const HELP =
  "A claim holds if all its checks pass, and in part if half do. " +
  "Calibrated means that the model was fitted to those numbers, so they are no evidence.";

/** Kept while the page lives, by paper. @type {Map<string, Claim[]>} */
const judged = new Map();

/** @param {Claim[]} claims */
function tally(claims) {
  const parts = Object.entries(OF_SEVERAL).flatMap(([verdict, several]) => {
    const { length } = claims.filter((claim) => claim.verdict === verdict);
    const one = verdict === "calibrated" ? "is calibrated" : verdict;
    return length ? `${length} ${length === 1 ? one : several}` : [];
  });
  return `Of its ${claims.length} claims, ${new Intl.ListFormat("en-GB").format(parts)}.`;
}

/** @param {Claim} claim */
function entry({ claim, verdict, paper_value, our_value, criterion, passed, checks }) {
  const evidence = [
    ["Paper", paper_value],
    ["Ours", our_value],
    ["Check", `${criterion}: ${passed} of ${checks}`],
  ].flatMap(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]);
  return html(
    "li",
    {},
    html("span", { class: "verdict", "data-verdict": verdict }, verdict),
    html("div", {}, html("b", {}, claim), html("dl", {}, ...evidence)),
  );
}

/** @param {string} paper @param {AbortSignal} signal */
async function judge(paper, signal) {
  const engine = takeEngine();
  signal.addEventListener("abort", () => engine.stop());
  const claims = await engine.call("claims", paper).finally(() => engine.stop());
  judged.set(paper, claims);
  return claims;
}

/**
 * An element that fills once the claims are judged.
 * @param {string} paper
 * @param {AbortSignal} signal
 */
export function claimsOf(paper, signal) {
  const element = html("div", { class: "stack" }, waiting("Rerunning its experiments…"));
  /** @param {Claim[]} claims */
  const show = (claims) =>
    fill(
      element,
      html(
        "div",
        { class: "opening" },
        headline(tally(claims)),
        html("p", { class: "help" }, HELP),
      ),
      html("ul", { class: "claims" }, ...claims.map(entry)),
      command(["reproduce", paper], {}),
    );
  Promise.resolve(judged.get(paper) ?? judge(paper, signal)).then(show, (error) =>
    fill(element, warning(error.message)),
  );
  return element;
}
