// Which row is worked through.

/** @import { Store } from "../store.js" */
import { add } from "../dom.js";
import { NumberBox } from "./number-box.js";

/**
 * @param {HTMLElement} parent
 * @param {Store} store
 */
export function rowBox(parent, store) {
  const { rows } = store.job;
  const field = add(parent, "span", { className: "field" });
  add(field, "label", { htmlFor: "row", textContent: store.say("chosen_row") });
  const box = new NumberBox(add(field, "input", { id: "row", type: "text", inputMode: "numeric", autocomplete: "off" }), {
    accepts: (value) => Number.isInteger(value) && value >= 1 && value <= rows,
    complaint: store.say("bad_row", { rows }),
    next: (value, direction) => value + direction,
    change: (value) => store.change({ row: value }),
  });
  return () => box.show(store.chosen.row + 1);
}
