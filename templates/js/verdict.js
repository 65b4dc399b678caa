/** @import { Descent } from "./descent.js" */
/** @import { State } from "./types.js" */
import { ofOptimizer } from "./state.js";

/**
 * The scope in which a run that stops at this step has been judged, until another is.
 * @param {Descent} run
 * @param {State} state
 * @param {number} step
 */
export function judged(run, state, step) {
  const { model } = run;
  const { slots, testRows } = model.job;
  const finalMark = run.marks.findIndex((mark) => mark >= step);
  const scope = model.training.give([
    // Turning the gradient round is the same as turning the rate round.
    [slots.rate, run.wrongSign ? -state.rate : state.rate],
    [slots.limit, NaN], // unless this optimiser has one
    [slots.path, run.path],
    [slots.gradients, run.gradients],
    [slots.lastStep, step],
    [slots.finalMark, finalMark],
    [slots.testLoss, testRows ? model.testLossAt(run.path[step]) : NaN],
  ]);
  for (const [slot, { marked, at }] of run.trails) scope.give([[slot, [...marked.slice(0, finalMark), at(step)]]]);
  return model.at(scope, run.path[step], model.parts.evidence, ofOptimizer(model.parts.verdicts, state).equations);
}

/**
 * What `gdsheet run` says of a run that stops at this step.
 * @param {Descent} run
 * @param {State} state
 * @param {number} step
 */
export function verdictAt(run, state, step) {
  const { slots, verdicts } = run.model.job;
  const { keys, numerals } = ofOptimizer(run.model.parts.verdicts, state);
  const scope = judged(run, state, step);

  /** @param {string} name */
  const spelt = (name) => {
    const [mantissa, decimals, power] = numerals[name].map((slot) => scope.number(slot));
    return mantissa.toFixed(decimals) + (power ? `e${power}` : "");
  };
  const [pieces, diverged] = verdicts[keys[scope.number(slots.case) - 1]];
  const sentence = pieces.map((piece, place) => (place % 2 ? spelt(piece) : piece)).join("");
  return { sentence, diverged, limit: scope.number(slots.limit) };
}
