// Puts the step's weights, and the chosen row's values and δs, into the diagram that gdsheet drew.

/** @import { Store } from "../store.js" */
/** @import { ByScale, Slot } from "../types.js" */
import { add, find, show } from "../dom.js";
import { thickness } from "../geometry.js";
import { extent, remembered } from "../lists.js";
import { numeral } from "../numerals.js";

/**
 * @typedef {object} Diagram
 * @property {string | null} svg unless it is the still's
 * @property {[value: Slot, delta: Slot | null][]} units
 * @property {[weight: Slot, source: Slot, delta: Slot | null][]} edges
 */

// What an edge carries, from its weight, the value that enters it and the δ of the unit that it feeds.
/** @type {Record<string, (weight: number, value: number, delta: number) => number>} */
const FLOWS = {
  weights: (weight) => weight,
  forwards: (weight, value) => weight * value,
  backwards: (weight, _, delta) => weight * delta,
};

/** Beside a power of ten there is room for only one digit. @param {number} value */
const brief = (value) => numeral(value, numeral(value, 3).includes("×") ? 1 : 3);

/**
 * @param {HTMLElement} root
 * @param {ByScale<Diagram>} diagrams
 * @param {Store} store
 */
export function mount(root, diagrams, store) {
  const stage = document.createElement("div");
  const still = find("svg.plot", SVGSVGElement, root);
  const stillSvg = still.outerHTML;
  still.replaceWith(stage);
  const choices = Object.assign(document.createElement("div"), { className: "flows", role: "radiogroup", ariaLabel: store.say("flow") });
  stage.before(choices);
  add(choices, "span", { textContent: store.say("flow") });
  let flow = "weights";
  for (const name of Object.keys(FLOWS)) {
    const label = add(choices, "label");
    add(label, "input", { type: "radio", name: "flow", value: name, checked: name === flow }).onchange = () => {
      flow = name;
      store.change();
    };
    label.append(` ${store.say(`flow_${name}`)}`);
  }

  return remembered(
    () => [store.parameters, store.model, store.chosen.row, flow],
    () => {
      const { svg, units, edges } = store.scaleOf(diagrams);
      const scope = store.chosenScope();
      show(stage, svg ?? stillSvg);
      stage.className = flow === "weights" ? "" : `flowing ${flow}`;
      const carried = edges.map(([weight, source, delta]) =>
        FLOWS[flow](scope.number(weight), scope.number(source), delta === null ? 0 : scope.number(delta)),
      );
      const [, largest] = extent(carried.map(Math.abs));
      stage.querySelectorAll(".edge").forEach((edge, index) => {
        edge.setAttribute("class", `edge ${carried[index] < 0 ? "negative" : "positive"}`);
        edge.setAttribute("stroke-width", thickness(carried[index], largest)[0].toFixed(1));
      });
      stage.querySelectorAll(".size").forEach((label, index) => show(label, numeral(carried[index], 2)));
      stage.querySelectorAll(".node").forEach((node, index) => {
        const [value, delta] = units[index];
        show(find(".value", SVGElement, node), value === store.job.slots.one ? "" : brief(scope.number(value)));
        show(find(".delta", SVGElement, node), delta === null ? "" : brief(scope.number(delta)));
      });
      find(".caption", HTMLElement, root).textContent = store.say(`about_${flow}`) + store.say("about_units", { row: store.chosen.row + 1 });
    },
  );
}
