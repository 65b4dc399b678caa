/** @import { Descent } from "./descent.js" */
/** @import { State } from "./types.js" */

/**
 * What `gdsheet run` says of a run that stops at this step.
 * @param {Descent} run
 * @param {State} state
 * @param {number} step
 */
export function verdictAt(run, state, step) {
  const { model } = run;
  const { slots, verdicts } = model.job;
  const { equations, keys, numerals } = model.parts.verdicts[state.optimizer];
  const losses = [...run.markedLosses.filter((_, mark) => run.marks[mark] < step), run.lossAt(step)];
  const scope = model.training.give([
    ...run.optimizer.constants,
    // Turning the gradient round is the same as turning the rate round.
    [slots.rate, run.wrongSign ? -state.rate : state.rate],
    [slots.limit, NaN], // unless this optimiser has one
    [slots.losses, losses],
    [slots.path, run.path],
    [slots.gradients, run.gradients],
    [slots.lastMark, losses.length - 1],
  ]);
  model.at(scope, run.path[step], equations);

  /** @param {string} name */
  const spelt = (name) => {
    const [mantissa, decimals, power] = numerals[name].map((slot) => scope.number(slot));
    return mantissa.toFixed(decimals) + (power ? `e${power}` : "");
  };
  const [pieces, diverged] = verdicts[keys[scope.number(slots.case) - 1]];
  const sentence = pieces.map((piece, place) => (place % 2 ? spelt(piece) : piece)).join("");
  return { sentence, diverged, limit: scope.number(slots.limit) };
}
