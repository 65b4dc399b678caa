// A figure of series over the rows or over a grid, at the current step.

/** @import { Model } from "../model.js" */
/** @import { Store } from "../store.js" */
/** @import { Axis, ByScale, Numbers, Part, Point, Slot } from "../types.js" */
import { outlines } from "../contours.js";
import { GRID, stretched } from "../geometry.js";
import { extent, range, remembered, spaced } from "../lists.js";
import { Plot } from "../plot.js";

/**
 * @typedef {object} Series
 * @property {string} look
 * @property {string} style
 * @property {string} shape
 * @property {Slot[]} grid the columns that run over the axes; with none, it is over `rows`
 * @property {number[]} rows
 * @property {boolean} shown
 * @property {ByScale<{ equations: Part, slots: Record<string, Slot> }>} coordinates
 *
 * @typedef {{ axes: Axis[], series: Series[], rowNumber: Slot }} Description
 * @typedef {{ x: number[], y: number[], base?: number[], where?: number[] }} Coordinates
 */

/**
 * @param {Model} model
 * @param {Series} series
 * @param {Description} description
 */
function scopeFor(model, { grid, rows }, { axes, rowNumber }) {
  if (!grid.length) return model.over(rows).give([[rowNumber, rows.map((row) => row + 1)]]);
  const [xs, ys] = axes.map(({ low, high }) => spaced(low, high, GRID));
  const columns = grid.length > 1 ? [xs.flatMap((x) => ys.map(() => x)), xs.flatMap(() => ys)] : [xs];
  return model.withColumns(grid.map((slot, index) => [slot, columns[index]]), columns[0].length);
}

/**
 * @param {Plot} plot
 * @param {Series} series
 * @param {Coordinates} coordinates
 */
function drawn(plot, { look, style, shape }, { x, y, base, where }) {
  /** @type {Point[]} */
  const points = x.map((value, index) => [value, y[index]]);
  if (base) {
    return plot.lines(points.map((point, index) => [[point[0], base[index]], point]), `line ${style}`) + plot.arrows(points, style);
  }
  if (look === "region" && where) {
    const depths = range(GRID).map((column) => where.slice(column * GRID, (column + 1) * GRID).map((lead) => -lead));
    return plot.lines(outlines(range(GRID).map((column) => x[column * GRID]), y.slice(0, GRID), depths, 0), `region ${style}`);
  }
  if (look !== "dots") return plot.line(points, style);
  const kept = points.filter((_, index) => !where || where[index] > 0);
  return plot.beads(kept, `dots ${style}`, shape) + plot.arrows(kept, style);
}

/** @param {Coordinates[]} series */
const reachOf = (series) => extent(series.flatMap(({ base, y }) => (base ? y : [])).filter((y) => Math.abs(y) < 1e150));

/**
 * @param {HTMLElement} root
 * @param {Description} description
 * @param {Store} store
 */
export function mount(root, description, store) {
  const { series, axes: [across, up] } = description;
  const plot = new Plot(root, store.say("beyond"));
  const scopes = remembered(() => [store.model], () => series.map((each) => scopeFor(store.model, each, description)));

  /** @param {Numbers} point */
  const seriesAt = (point) =>
    series.map((each, index) => {
      const { equations, slots } = store.scaleOf(each.coordinates);
      const scope = store.model.at(scopes()[index], point, equations);
      const arrays = Object.entries(slots).map(([name, slot]) => [name, [...scope.array(slot)]]);
      return /** @type {Coordinates} */ (Object.fromEntries(arrays));
    });
  const firstReach = remembered(() => [store.run], () => reachOf(seriesAt(store.run.path[0])));

  return remembered(
    () => [store.parameters, store.model],
    () => {
      const now = seriesAt(store.parameters);
      const [low, high] = stretched(up.low, up.high, ...firstReach(), ...reachOf(now));
      plot.setAxes(across, { ...up, low, high });
      plot.draw(series.map((each, index) => (each.shown ? drawn(plot, each, now[index]) : "")));
    },
  );
}
