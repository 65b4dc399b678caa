// A box for each constant that is in use, as `--set` has them.

/** @import { Store } from "../store.js" */
import { add, find } from "../dom.js";
import { tidied } from "../numerals.js";
import { allows, ofOptimizer } from "../state.js";
import { NumberBox } from "./number-box.js";

/** @param {Store} store */
export function dials(store) {
  const parent = find("#dials", HTMLElement);
  const redraws = store.job.dials.map((dial) => {
    const { name, label, meaning, complaint, always } = dial;
    const field = add(parent, "span", { className: "field", title: meaning });
    add(field, "label", { htmlFor: name, textContent: `${label} ` });
    const input = add(field, "input", { id: name, type: "text", inputMode: "decimal", autocomplete: "off" });
    const box = new NumberBox(input, {
      accepts: (value) => allows(dial, value),
      complaint,
      next: (value, direction) => tidied(value + direction * (dial.high > 1 ? 0.5 : 0.05)),
      change: (value) => store.change({ dials: { ...store.state.dials, [name]: value } }),
    });
    return () => {
      field.hidden = !always && !ofOptimizer(store.job.optimizers, store.state).dials.includes(name);
      box.show(store.state.dials[name]);
    };
  });
  return () => redraws.forEach((redraw) => redraw());
}
