// The penalised weights step by step, beside what they would be without the penalty.

/** @import { Store } from "../store.js" */
/** @import { Axis, Point } from "../types.js" */
import { Descent } from "../descent.js";
import { extent, remembered } from "../lists.js";
import { Model } from "../model.js";
import { Plot } from "../plot.js";

/**
 * @param {HTMLElement} root
 * @param {{ across: Axis, titles: string[], series: [place: number, style: string][] }} description
 * @param {Store} store
 */
export function mount(root, { across, titles, series }, store) {
  const { job } = store;
  const plot = new Plot(root, store.say("beyond"));
  /** @type {(run: Descent) => Point[][]} */
  const curvesOf = ({ path }) => series.map(([place]) => job.drawn.steps.map((step) => [step, path[step][place]]));
  const framedCurves = remembered(
    () => [store.run],
    () => {
      const unpenalised = new Model(job, store.scaleOf(job.models)["0"], store.state.dials);
      const [own, loose] = [store.run, new Descent(unpenalised, store.state)].map(curvesOf);
      const weights = [...own, ...loose].flat().map(([, weight]) => weight);
      const [low, high] = extent([0, ...weights.filter((weight) => Math.abs(weight) < 1e150)]);
      const pad = 0.07 * (high - low) || 1;
      plot.setAxes(across, { titles, low: low - pad, high: high + pad });
      plot.drawBackdrop([plot.lines(loose, "line batch")]);
      return own;
    },
  );
  return remembered(
    () => [store.run, store.state.step],
    () => {
      const { step } = store.state;
      const curves = framedCurves().map((points, index) => {
        const [place, style] = series[index];
        return plot.progress(points, [...points.filter(([at]) => at < step), [step, store.parameters[place]]], style);
      });
      plot.draw(curves);
    },
  );
}
