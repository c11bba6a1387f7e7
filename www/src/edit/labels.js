// Keeps the labels of policies true when the values that they describe are edited.

import { editScenario } from "../../pkg/gridsched.js";
import { isTable, literal, read } from "./values.js";

/** @import { Preset } from "../../pkg/gridsched.js" */
/** @typedef {{ key: string, old: unknown, now: unknown }} Difference */

/** Splits a label so that its words and numbers are at the odd positions. */
const WORDS = /([\p{L}\d]+(?:[.-][\p{L}\d]+)*)/u;

/** @param {unknown} value @param {string} key @returns {[string, unknown][]} */
function leaves(value, key) {
  if (!isTable(value) && !Array.isArray(value)) return [[key, value]];
  return Object.entries(value).flatMap(([name, inner]) => leaves(inner, `${key}.${name}`));
}

/** @param {unknown} before @param {unknown} after @returns {Difference[]} */
function differences(before, after) {
  const [old, now] = [new Map(leaves(before, "")), new Map(leaves(after, ""))];
  return [...new Set([...old.keys(), ...now.keys()])]
    .filter((key) => old.get(key) !== now.get(key))
    .map((key) => ({ key, old: old.get(key), now: now.get(key) }));
}

/** @param {string} word @param {unknown} value */
function quotes(word, value) {
  return (typeof value === "number" ? parseFloat(word) : word) === value;
}

/** "4 copies" and "8 copies" have one shape. @param {string} label */
function shape(label) {
  return label.replace(/[\d.]+/g, "#");
}

/**
 * The label after an edit of its own policy, or nothing if it can no longer be trusted.
 * @param {string} label
 * @param {Difference[]} edits
 * @param {boolean} isStock A preset's label always describes its policy. A user's may be any name.
 */
function afterOwnEdits(label, edits, isStock) {
  const parts = label.split(WORDS);
  for (const { old, now } of edits) {
    const places = [...parts.keys()].filter((at) => at % 2 === 1 && quotes(parts[at], old));
    if (places.length === 1 && now !== undefined) parts[places[0]] = String(now);
    else if (places.length || isStock) return undefined;
  }
  return parts.join("");
}

/**
 * Whether a preset's label may describe something outside its policy that was edited, as "10 of 50"
 * does the results needed, and "heft, fault" the faults.
 * @param {string} label
 * @param {unknown} policy
 * @param {Difference[]} edits
 */
function describesAny(label, policy, edits) {
  const words = label.split(WORDS).filter((_, at) => at % 2 === 1);
  const numbers = words.filter((word) => /^\d/.test(word));
  const own = leaves(policy, "").map(([, value]) => value);
  const isOfPolicyAlone = numbers.length === 1 && own.some((value) => quotes(numbers[0], value));
  return edits.some(({ key, old }) => {
    if (key.startsWith(".faults.")) return words.includes("fault");
    // Such a number may be a sum, as in "tiers, 1.9 in all".
    if (key.startsWith(".grid.sites.")) return numbers.length > 0 && !isOfPolicyAlone;
    return numbers.length > 1 && numbers.some((word) => quotes(word, old));
  });
}

/**
 * The text `after`, in which each label that the edit made false is corrected or removed. A policy
 * with no label is named by its parameters.
 * @param {string} before
 * @param {string} after
 * @param {Preset[]} presets
 */
export function withTrueLabels(before, after, presets) {
  const [old, now] = [read(before), read(after)];
  const policies = now?.policies;
  if (!Array.isArray(policies) || old?.policies?.length !== policies.length) return after;
  const stock = presets.flatMap(({ text }) => [...text.matchAll(/label = "(.*?)"/g)]);
  const shapes = new Set(stock.map(([, label]) => shape(label)));
  const ignored = { policies: 0, runs: 0, seed: 0 };
  const outside = differences({ ...old, ...ignored }, { ...now, ...ignored });
  const set = policies.flatMap((policy, at) => {
    const label = policy?.label;
    if (typeof label !== "string" || label !== old.policies[at]?.label) return [];
    const isStock = shapes.has(shape(label));
    const isOutdated = isStock && describesAny(label, policy, outside);
    const edits = differences(old.policies[at], policy);
    const corrected = isOutdated ? undefined : afterOwnEdits(label, edits, isStock);
    if (corrected === label) return [];
    const isFree = corrected !== undefined && policies.every((other) => other.label !== corrected);
    return [`policies.${at}.label=${isFree ? literal(corrected) : ""}`];
  });
  return set.length ? editScenario(after, set) : after;
}
