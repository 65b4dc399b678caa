// The loss, step by step. What is still to come is drawn faintly.

/** @import { Descent } from "../descent.js" */
/** @import { Store } from "../store.js" */
/** @import { Axis, Point, Slot } from "../types.js" */
import { add, find } from "../dom.js";
import { heights } from "../geometry.js";
import { extent, remembered } from "../lists.js";
import { Plot } from "../plot.js";
import { judged } from "../verdict.js";

/** @typedef {{ over: string, style: string, x: Slot, y: Slot }} Series */

/**
 * One of a run's trails, as far as a step and beyond it.
 * @param {Plot} plot
 * @param {Descent} run
 * @param {{ slot: Slot, step: number, style: string, height?: (loss: number) => number }} how
 */
export function trailCurve(plot, run, { slot, step, style, height = (loss) => loss }) {
  const trail = run.trails.get(slot);
  if (!trail) return "";
  /** @type {Point[]} */
  const points = run.model.job.drawn.marks.map((mark) => [run.marks[mark], height(trail.marked[mark])]);
  const loss = trail.at(step);
  return plot.progress(points, [...points.filter(([at]) => at < step), [step, Number.isNaN(loss) ? Infinity : height(loss)]], style);
}

/**
 * @param {HTMLElement} root
 * @param {{ across: Axis, titles: string[], series: Series[], remark: string }} description
 * @param {Store} store
 */
export function mount(root, { across, titles, series, remark }, store) {
  const plot = new Plot(root, store.say("beyond"));
  add(find("figcaption", HTMLElement, root), "span", { innerHTML: remark });
  return remembered(
    () => [store.run, store.state.step],
    () => {
      const { run, job, state } = store;
      const curves = series.flatMap(({ y }) => run.trails.get(y) ?? []).map(({ marked }) => marked);
      const first = Math.max(...curves.map(([loss]) => loss));
      const [low, high] = Number.isFinite(first) ? heights(first, ...extent(curves.flat())) : [0, 1];
      plot.setAxes(across, { titles, low, high });
      const drawn = series.map(({ over, style, x, y }) => {
        if (over === "marks") return trailCurve(plot, run, { slot: y, step: state.step, style });
        if (over === "steps") return plot.line(job.drawn.steps.map((step) => [step, run.losses[step]]), style);
        const whole = judged(run, state, job.steps);
        find(".best-step", HTMLElement, root).textContent = String(whole.number(x));
        return plot.beads([[whole.number(x), whole.number(y)]], style);
      });
      plot.draw(drawn);
    },
  );
}
