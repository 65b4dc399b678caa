// The loss over two parameters (or the only one), with the path on it.

/** @import { Descent } from "../descent.js" */
/** @import { Store } from "../store.js" */
/** @import { Axis, ByVariant, Numbers, Point } from "../types.js" */
import { outlines } from "../contours.js";
import { StartHandle } from "../controls/handle.js";
import { find, show } from "../dom.js";
import { BEADS, CIRCLE, ellipse, halves, RIM, RINGS, TANGENT, valley } from "../geometry.js";
import { extent, remembered, spaced } from "../lists.js";
import { Plot } from "../plot.js";

/**
 * @typedef {object} Window
 * @property {number[]} anchor where the parameters that are not drawn are held
 * @property {number[]} centre
 * @property {number[]} reach
 * @property {number[]} unit
 * @property {boolean} quadratic
 * @property {string} remark
 *
 * @typedef {object} Description
 * @property {ByVariant<Window>} windows
 * @property {string[][]} titles of each parameter's axis
 * @property {string[]} lossTitles
 * @property {number} grid
 * @property {string} caption
 * @property {string} unequal
 */

/**
 * @param {Store} store
 * @param {Description} description
 */
function framed(store, { windows, titles }) {
  const { centre, reach, unit } = store.variantOf(windows);
  const { pair } = store;
  /** @param {number[]} wanted */
  const sized = (wanted) => (pair.length > 1 ? halves(wanted[0], wanted[1], unit[pair[0]], unit[pair[1]]) : [wanted[0], 0, 1]);
  const usual = sized(pair.map((index) => reach[index]));
  const distances = pair.map((index) => Math.abs(store.state.start[index] - centre[index]));
  // A start that was typed beyond the frame widens it.
  const fits = distances.every((distance, axis) => distance <= 1.02 * usual[axis]);
  const sizes = fits ? usual : sized(distances.map((distance, axis) => Math.min(Math.max(1.25 * distance, usual[axis]), 1e150)));
  const axes = pair.map((index, axis) => ({ titles: titles[index], low: centre[index] - sizes[axis], high: centre[index] + sizes[axis] }));
  return { axes, alike: Boolean(sizes[2]) };
}

/**
 * @param {Plot} plot
 * @param {(values: number[]) => number} lossAt
 * @param {boolean} quadratic
 * @param {number} count of values along each axis
 */
function contours(plot, lossAt, quadratic, count) {
  const [xs, ys] = plot.axes.map(({ low, high }) => spaced(low, high, quadratic ? 3 : count));
  const grid = xs.map((x) => ys.map((y) => lossAt([x, y])));
  if (quadratic) {
    const [right, top, corner] = [grid[2][1], grid[1][2], grid[2][2]].map((loss) => loss - grid[1][1]);
    return RINGS.map((share) => plot.curve(CIRCLE.map((point) => ellipse(right, top, corner, share, ...point)), "ring"));
  }
  const sorted = Float64Array.from(grid.flat().filter(Number.isFinite)).sort();
  const levels = new Set(RINGS.map((share) => sorted[Math.floor(share * sorted.length)]));
  return [...levels].map((level) => plot.lines(outlines(xs, ys, grid, level), "ring"));
}

/**
 * @param {Plot} plot
 * @param {Axis[]} axes
 * @param {Store} store
 * @param {Description} description
 */
function drawBackdrop(plot, axes, store, { windows, lossTitles, grid }) {
  const { anchor, quadratic } = store.variantOf(windows);
  const { model, pair } = store;
  /** @param {number[]} values */
  const lossAt = (values) => model.lossAt(anchor.map((held, index) => values[pair.indexOf(index)] ?? held));
  if (pair.length > 1) {
    plot.setAxes(axes[0], axes[1]);
    plot.drawBackdrop(contours(plot, lossAt, quadratic, grid));
    return;
  }
  /** @type {Point[]} */
  const points = spaced(axes[0].low, axes[0].high, grid).map((x) => [x, lossAt([x])]);
  const [losses, edge] = [points.map(([, loss]) => loss), Math.floor(RIM * grid)];
  const [[lowest, highest], [, rim]] = [extent(losses), extent([...losses.slice(edge, -edge), lossAt(store.job.defaults.start)])];
  const [low, high] = lowest <= rim ? valley(lowest, rim, highest) : [0, 1];
  plot.setAxes(axes[0], { titles: lossTitles, low, high });
  plot.drawBackdrop([plot.line(points, "neutral")]);
}

/**
 * The straight line that touches the curve at the current step.
 * @param {Plot} plot
 * @param {Store} store
 */
function tangent(plot, { model, parameters, job }) {
  const scope = model.at(model.training, parameters, model.parts.slopes);
  const [loss, slope] = [scope.number(job.slots.loss), scope.number(job.slots.gradient)];
  const reach = TANGENT * (plot.axes[0].high - plot.axes[0].low);
  return plot.line([-reach, reach].map((side) => [parameters[0] + side, loss + slope * side]), "tangent");
}

/**
 * @param {Plot} plot
 * @param {Store} store
 */
function routes(plot, { job, state, pair, model, run, race }) {
  /** @type {(point: Numbers) => Point} */
  const place = (point) => [point[pair[0]], pair.length > 1 ? point[pair[1]] : model.lossAt(point)];
  /** @type {(each: Descent, style: string) => string} */
  const route = ({ path }, style) => {
    const points = job.drawn.steps.map((step) => place(path[step]));
    const travelled = points.filter((_, index) => job.drawn.steps[index] < state.step);
    return plot.progress(points, [...travelled, place(path[state.step])], style, pair.length > 1 ? "line" : "hops");
  };
  const entered = race.some(({ optimizer, rate }) => optimizer === state.optimizer && rate === state.rate);
  if (race.length) return [...race.map((each) => route(each.run, each.style)), entered ? "" : route(run, "yours")];
  const beads = run.path.slice(0, BEADS).map(place);
  return [plot.beads(beads, "beads ahead"), plot.beads(beads.slice(0, state.step), "beads"), route(run, "route")];
}

/**
 * @param {HTMLElement} root
 * @param {Description} description
 * @param {Store} store
 */
export function mount(root, description, store) {
  const plot = new Plot(root, store.say("beyond"));
  const handle = new StartHandle(plot, store);
  let frame = framed(store, description);
  const backdrop = remembered(
    () => [store.model, JSON.stringify(frame), String(store.pair)],
    () => drawBackdrop(plot, frame.axes, store, description),
  );
  return remembered(
    () => [store.run, store.state.step, String(store.pair)],
    () => {
      // While the start is dragged, the frame could run away from the pointer.
      if (!handle.isHeld) frame = framed(store, description);
      backdrop();
      plot.draw([store.pair.length > 1 ? "" : tangent(plot, store), ...routes(plot, store)]);
      handle.draw();
      const { caption, unequal, windows } = description;
      show(find(".caption", HTMLElement, root), caption + (frame.alike ? "" : unequal) + store.variantOf(windows).remark);
    },
  );
}
