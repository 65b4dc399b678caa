// Which parameters are on the map's axes, and where they start.

/** @import { Store } from "../store.js" */
import { find } from "../dom.js";
import { tidied } from "../numerals.js";
import { NumberBox } from "./number-box.js";

/**
 * Puts a parameter on an axis. If it was on the other, the two change places.
 * @param {Store} store
 * @param {"x" | "y"} axis
 * @param {string} name
 */
export function putOnAxis(store, axis, name) {
  const other = axis === "x" ? "y" : "x";
  store.change({ [axis]: name, [other]: name === store.state[other] ? store.state[axis] : store.state[other] });
}

/**
 * @param {Store} store
 * @param {"x" | "y"} axis
 */
export function startOn(store, axis) {
  const { names } = store.job;
  const [choice, input] = [find(`#${axis}`, HTMLSelectElement), find(`#start-${axis}`, HTMLInputElement)];
  const place = () => names.indexOf(store.state[axis]);

  for (const name of names) choice.add(new Option(name, name));
  find(`span:has(> #${axis})`, HTMLElement).hidden = axis === "y" && names.length < 2;
  choice.onchange = () => putOnAxis(store, axis, choice.value);
  const box = new NumberBox(input, {
    accepts: Number.isFinite,
    complaint: store.say("bad_start"),
    // In the second digit, or by tenths from a small start.
    next: (value, direction) => tidied(value + direction * 10 ** Math.floor(Math.log10(Math.max(Math.abs(value), 1)) - 1)),
    change: (value) => store.change({ start: store.state.start.with(place(), value) }),
  });

  return () => {
    choice.value = store.state[axis];
    input.ariaLabel = store.say("start_of", { name: store.state[axis] });
    box.show(store.state.start[place()]);
  };
}
