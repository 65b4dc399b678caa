// How good the model is at the current step, on the training rows and on the test rows.

/** @import { Store } from "../store.js" */
/** @import { ByVariant, Part, Slot } from "../types.js" */
import { escaped, show } from "../dom.js";
import { numeral } from "../numerals.js";

/**
 * @typedef {object} Description
 * @property {{ name: string, label: string, slot: Slot, share: boolean }[]} measures
 * @property {ByVariant<Part>} equations
 */

/**
 * @param {HTMLElement} root
 * @param {Description} description
 * @param {Store} store
 */
export function mount(root, { measures, equations }, store) {
  return () => {
    const { model, job } = store;
    const scopes = job.testRows ? [model.training, model.test] : [model.training];
    for (const scope of scopes) model.at(scope, store.parameters, store.variantOf(equations));
    const readings = measures.map(({ name, label, slot, share }) => {
      const [own, test] = scopes.map((scope) => (share ? `${(100 * scope.number(slot)).toFixed(1)}%` : numeral(scope.number(slot))));
      const tested = test ? ` ${escaped(store.say("test"))} <b data-measure="test_${name}">${test}</b>` : "";
      return `<span>${label} <b data-measure="${name}">${own}</b>${tested}</span>`;
    });
    show(root, readings.join(""));
  };
}
