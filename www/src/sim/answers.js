// The calls that answer a question without a loaded scenario. They run in an engine's worker.

import * as wasm from "../../pkg/gridsched.js";

/** @import { Project } from "../keep/project.js" */
/** @typedef {"replicas" | "m" | "hedge"} Solver */

/** @param {Project["files"]} files @returns {wasm.ReadFile} */
export function reader(files) {
  return (path) => files.find(([name]) => name === path)?.[1];
}

/** @param {wasm.CountAnswer} answer */
function withChances(answer) {
  const chances = answer.choices.map(({ probability: hit, miss_probability: miss }) =>
    hit === null || miss === null ? "–" : wasm.chanceAgainst(hit, miss, answer.confidence),
  );
  return { ...answer, chances };
}

export const answers = {
  claims: wasm.claims,

  /** @param {object} question The options of `gridsched advise`. @param {Project["files"]} files */
  advise: (question, files) => new wasm.Study(question, reader(files)).advice(),

  /** What `--html` writes. @param {object} question @param {Project["files"]} files */
  htmlReport: (question, files) => new wasm.Study(question, reader(files)).html(),

  /**
   * @param {Solver} solver
   * @param {any} question
   * @param {string | undefined} samples The text of the file that the question names.
   */
  solve(solver, question, samples) {
    if (solver === "hedge") return wasm.solveHedge(question, () => samples);
    return withChances(
      (solver === "m" ? wasm.solveM : wasm.solveReplicas)(question, () => samples),
    );
  },
};
