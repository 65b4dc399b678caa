// Labels as points, at the first two numbers of their vectors.

/** @import { Store } from "../store.js" */
/** @import { Axis, Part, Point, Slot } from "../types.js" */
import { remembered } from "../lists.js";
import { Plot } from "../plot.js";

/**
 * @typedef {object} Description
 * @property {[Axis, Axis]} axes
 * @property {Part} equations
 * @property {Slot} slot
 * @property {number} width
 * @property {string[]} names
 */

/**
 * @param {HTMLElement} root
 * @param {Description} description
 * @param {Store} store
 */
export function mount(root, { axes, equations, slot, width, names }, store) {
  const plot = new Plot(root, store.say("beyond"));
  plot.setAxes(...axes);
  return remembered(
    () => [store.run, store.state.step],
    () => {
      const scope = store.model.at(store.model.training, store.parameters, equations);
      /** @type {Point[]} */
      const points = names.map((_, label) => [scope.number(slot, label * width), scope.number(slot, label * width + 1)]);
      plot.draw([plot.names(points, names), plot.beads(points, "now model"), plot.arrows(points, "model")]);
    },
  );
}
