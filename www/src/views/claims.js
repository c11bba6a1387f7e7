// What a paper claims, beside what our runs of its experiments show.

import { fill, html } from "../dom.js";
import { warning } from "../notice.js";
import { takeEngine } from "../sim/session.js";
import { command, headline, waiting } from "./parts.js";

/** @import { Claim } from "../../pkg/gridsched.js" */

/** Each verdict as said of one claim, and of several. @type {Record<string, [string, string]>} */
const COUNTED = {
  holds: ["holds", "hold"],
  "holds in part": ["holds in part", "hold in part"],
  "depends on": ["depends on what it leaves open", "depend on what it leaves open"],
  calibrated: ["is calibrated", "are calibrated"],
  "does not hold": ["does not hold", "do not hold"],
};
const HELP =
  "A claim holds if all its checks pass, and in part if half do. " +
  "Where the paper gives no value, we chose a range and made a trial of each. " +
  "Our numbers are for the first of each range. " +
  "Calibrated means that the model was fitted to those numbers, so they are no evidence.";

/** The claims of each paper, cached until the page closes. @type {Map<string, Claim[]>} */
const judged = new Map();

/** @param {Claim[]} claims */
function tally(claims) {
  const parts = Object.entries(COUNTED).flatMap(([verdict, [one, several]]) => {
    const { length } = claims.filter((claim) => claim.verdict === verdict);
    return length ? `${length} ${length === 1 ? one : several}` : [];
  });
  return `Of its ${claims.length} claims, ${new Intl.ListFormat("en-GB").format(parts)}.`;
}

/** @param {Claim["trials"]} trials */
function trialList(trials) {
  const items = trials.map(({ setting, verdict, our_value, passed, checks }) => {
    const outcome = verdict === "depends on" ? `holds in ${passed} of ${checks} cases` : verdict;
    return html("p", {}, `With ${setting}, it `, html("b", {}, outcome), `: ${our_value}`);
  });
  return html("details", {}, html("summary", {}, `All ${trials.length} trials`), ...items);
}

/** @param {Claim} claim */
function entry(claim) {
  const { verdict, trials } = claim;
  const chosen = claim.chosen.map(({ name, values }) => `${name} = ${values.join(", ")}`);
  const evidence = [
    ["Source", claim.source],
    ["Paper", claim.paper_value],
    ["Ours", claim.our_value],
    ["Check", `${claim.criterion}: ${claim.passed} of ${claim.checks}`],
    ["Chosen", chosen.join("; ")],
    ["Note", claim.note],
  ]
    .filter(([, value]) => value)
    .flatMap(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]);
  return html(
    "li",
    {},
    html(
      "div",
      { class: "ruling" },
      html("span", { class: "verdict", "data-verdict": verdict }, verdict),
      claim.depends_on.join(", "),
    ),
    html(
      "div",
      {},
      html("b", {}, claim.claim),
      ...claim.turns.map((turn) => html("p", { class: "turn" }, turn)),
      html("dl", {}, ...evidence),
      ...(trials.length > 1 ? [trialList(trials)] : []),
    ),
  );
}

/**
 * Yields the paper's claims, a section at a time.
 * @param {string} paper
 * @param {AbortSignal} signal
 */
async function* judge(paper, signal) {
  const engine = takeEngine();
  signal.addEventListener("abort", () => engine.stop());
  try {
    for (let section = 0; ; section++) {
      const claims = await engine.call("claims", paper, section);
      if (!claims) return;
      yield claims;
    }
  } finally {
    engine.stop();
  }
}

/**
 * An element that lists the claims as they are judged, and then sums them up.
 * @param {string} paper
 * @param {AbortSignal} signal
 */
export function claimsOf(paper, signal) {
  const summary = html("div", {}, waiting("Rerunning its experiments…"));
  const list = html("ul", { class: "claims" });
  const opening = html("div", { class: "opening" }, summary, html("p", { class: "help" }, HELP));
  const element = html("div", { class: "stack" }, opening, list);
  const show = async () => {
    const cached = judged.get(paper);
    const claims = [];
    for await (const section of cached ? [cached] : judge(paper, signal)) {
      claims.push(...section);
      list.append(...section.map(entry));
    }
    judged.set(paper, claims);
    summary.replaceWith(headline(tally(claims)));
    element.append(command(["reproduce", paper], {}));
  };
  show().catch((error) => fill(element, warning(error.message)));
  return element;
}
