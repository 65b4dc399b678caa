// How good the model is at the current step, beside one that ignores its inputs.

/** @import { Scope } from "../scope.js" */
/** @import { Store } from "../store.js" */
/** @import { ByVariant, Part, Slot } from "../types.js" */
import { escaped, show } from "../dom.js";
import { numeral } from "../numerals.js";

/**
 * @typedef {{ name: string, label: string, meaning: string, slot: Slot, baseline: Slot, share: boolean }} Measure
 * @typedef {{ measures: Measure[], baseline: string, equations: ByVariant<Part> }} Description
 */

/** @type {(measure: Measure, value: number) => string} */
const spelt = ({ share }, value) => (!Number.isFinite(value) ? "—" : share ? `${(100 * value).toFixed(1)}%` : numeral(value, 4));

/**
 * @param {HTMLElement} root
 * @param {Description} description
 * @param {Store} store
 */
export function mount(root, { measures, baseline, equations }, store) {
  const { slots, testRows } = store.job;
  const say = (/** @type {string} */ key) => escaped(store.say(key));
  const names = measures.map(({ label, meaning }) => `<th scope="col" title="${escaped(meaning)}">${escaped(label)}</th>`);
  const head = `<thead><tr><td></td><th scope="col">${say("loss")}</th>${names.join("")}</tr></thead>`;

  /** @type {(key: string, prefix: string, scope: Scope, loss: Slot) => string} */
  const line = (key, prefix, scope, loss) => {
    store.model.at(scope, store.parameters, store.variantOf(equations));
    const values = [["loss", numeral(scope.number(loss))], ...measures.map((each) => [each.name, spelt(each, scope.number(each.slot))])];
    const cells = values.map(([name, value]) => `<td><b data-measure="${prefix}${name}">${value}</b></td>`);
    return `<tr><th scope="row">${say(key)}</th>${cells.join("")}</tr>`;
  };

  return () => {
    const { training, test } = store.model;
    const lines = [line(testRows ? "training" : "now", "", training, slots.loss)];
    if (measures.length) {
      const cells = measures.map((each) => `<td data-baseline="${each.name}">${spelt(each, training.number(each.baseline))}</td>`);
      lines.unshift(`<tr><th scope="row" colspan="2">${escaped(baseline)}</th>${cells.join("")}</tr>`);
    }
    if (testRows) lines.push(line("test", "test_", test, slots.fit));
    show(root, `<table>${head}<tbody>${lines.join("")}</tbody></table>`);
  };
}
