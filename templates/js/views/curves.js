// The loss, step by step. What is still to come is drawn faintly.

/** @import { Descent } from "../descent.js" */
/** @import { Store } from "../store.js" */
/** @import { Axis, Point } from "../types.js" */
import { add, find } from "../dom.js";
import { heights } from "../geometry.js";
import { extent, remembered } from "../lists.js";
import { Plot } from "../plot.js";

/**
 * A run's loss over all training rows, as far as a step and beyond it.
 * @param {Plot} plot
 * @param {Descent} run
 * @param {{ step: number, style: string, height?: (loss: number) => number }} how
 */
export function lossCurve(plot, run, { step, style, height = (loss) => loss }) {
  /** @type {Point[]} */
  const points = run.model.job.drawn.marks.map((mark) => [run.marks[mark], height(run.markedLosses[mark])]);
  const loss = run.lossAt(step);
  return plot.progress(points, [...points.filter(([at]) => at < step), [step, Number.isNaN(loss) ? Infinity : height(loss)]], style);
}

/**
 * @param {HTMLElement} root
 * @param {{ across: Axis, titles: string[], remark: string }} description
 * @param {Store} store
 */
export function mount(root, { across, titles, remark }, store) {
  const plot = new Plot(root, store.say("beyond"));
  add(find("figcaption", HTMLElement, root), "span", { innerHTML: remark });
  return remembered(
    () => [store.run, store.state.step],
    () => {
      const { run, job, state } = store;
      const [first] = run.markedLosses;
      const [low, high] = Number.isFinite(first) ? heights(first, ...extent(run.markedLosses)) : [0, 1];
      plot.setAxes(across, { titles, low, high });
      plot.draw([
        job.marks ? plot.line(job.drawn.steps.map((step) => [step, run.losses[step]]), "batch") : "",
        lossCurve(plot, run, { step: state.step, style: "loss" }),
      ]);
    },
  );
}
