// Arrays as grids of shaded cells. The still has every cell already, so a step only recolours them.

/** @import { Store } from "../store.js" */
/** @import { Part, Slot } from "../types.js" */
import { remembered } from "../lists.js";

/**
 * @typedef {object} Description
 * @property {number[]} rows
 * @property {Part} equations
 * @property {(value: number, greatest: number) => number[]} shading
 * @property {{ slot: Slot, first: number, greatest: number | null, decimals: number | null }[]} panels
 */

/**
 * @param {HTMLElement} root
 * @param {Description} description
 * @param {Store} store
 */
export function mount(root, { rows, equations, shading, panels }, store) {
  const groups = [...root.querySelectorAll(".cells")].map((group) => ({
    cells: [...group.querySelectorAll("rect")],
    texts: [...group.querySelectorAll("text")],
  }));
  return remembered(
    () => [store.run, store.state.step],
    () => {
      const scope = store.model.at(store.model.over(rows), store.parameters, equations);
      panels.forEach(({ slot, first, greatest, decimals }, panel) => {
        const { cells, texts } = groups[panel];
        const values = cells.map((_, item) => scope.number(slot, first + item));
        const most = greatest ?? Math.max(...values.map(Math.abs));
        values.forEach((value, item) => {
          cells[item].classList.toggle("below", value < 0);
          cells[item].setAttribute("fill-opacity", (shading(value, most)[0] || 0).toFixed(2));
          if (decimals !== null) texts[item].textContent = Math.abs(value) < 1000 ? (+value.toFixed(decimals)).toFixed(decimals).replace("-", "−") : "…";
        });
      });
    },
  );
}
