// Every contender's loss at once, on a logarithmic axis, with the steps that each needs.

/** @import { Descent } from "../descent.js" */
/** @import { Store } from "../store.js" */
/** @import { Axis, ByVariant } from "../types.js" */
import { escaped, find, show } from "../dom.js";
import { exponent, exponents, finished } from "../geometry.js";
import { extent, remembered } from "../lists.js";
import { Plot } from "../plot.js";
import { trailCurve } from "./curves.js";

/**
 * The contenders, and the reader's own run if it is none of them.
 * @param {Store} store
 */
function runners({ race, run, state }, ownName = "") {
  const entered = race.map((each) => ({ ...each, own: each.optimizer === state.optimizer && each.rate === state.rate }));
  const swatch = '<svg class="swatch" viewBox="0 0 28 10" aria-hidden="true"><path class="line yours" d="M0 5h28"/></svg>';
  return entered.some(({ own }) => own) ? entered : [...entered, { run, name: ownName, style: "yours", swatch, own: true }];
}

/**
 * The first step from which a run stays past the finish, if it does.
 * @param {Descent} run
 * @param {number} floor
 * @param {number} finish
 * @returns {number | undefined}
 */
function stepsNeeded({ marks, markedLosses }, floor, finish) {
  return marks[markedLosses.findLastIndex((loss) => !finished(loss, markedLosses[0], floor, finish)[0]) + 1];
}

/**
 * @param {HTMLElement} root
 * @param {{ across: Axis, titles: string[], floors: ByVariant<number>, finish: number, caption: string }} description
 * @param {Store} store
 */
export function mount(root, { across, titles, floors, finish, caption }, store) {
  const plot = new Plot(root, store.say("beyond"));
  show(find(".caption", HTMLElement, root), caption);
  return remembered(
    () => [store.run, store.state.step],
    () => {
      const { step } = store.state;
      const floor = store.variantOf(floors);
      const first = store.run.markedLosses[0] - floor;
      const height = (/** @type {number} */ loss) => exponent(first, loss - floor)[0];
      const all = runners(store, store.say("yours"));
      const reached = extent(all.flatMap(({ run }) => run.markedLosses.map(height)));
      const [low, high] = Number.isFinite(first) ? exponents(height(first + floor), ...reached) : [0, 3];
      const line = height(floor + first / finish);

      plot.setAxes(across, { titles, low, high, log: true });
      plot.draw([
        plot.line([[across.low, line], [across.high, line]], "guide"),
        ...all.map(({ run, style, own }) => trailCurve(plot, run, { slot: store.job.slots.losses, step, style: own ? `${style} own` : style, height })),
      ]);
      const entries = all.map(({ run, name, swatch, own }) => {
        const steps = stepsNeeded(run, floor, finish);
        const needs = steps === undefined ? store.say("unfinished", { steps: store.job.steps }) : store.say("needs", { steps });
        return `<span class="${own ? "own" : ""}">${swatch}${escaped(name)} <b>${escaped(needs)}</b></span>`;
      });
      show(find(".legend", HTMLElement, root), entries.join(""));
    },
  );
}
