// The step's loss, and for each parameter in view its gradient and its update.

/** @import { Store } from "../store.js" */
/** @import { ByOptimizer, ByScale, ByVariant, Line, Slot, Stretch } from "../types.js" */
/** @import { Shown } from "../worked.js" */
import { add, escaped } from "../dom.js";
import { sum } from "../lists.js";
import { ofOptimizer } from "../state.js";
import { headOf, result, showLines, worked } from "../worked.js";

/**
 * @typedef {object} Description
 * @property {Line} loss
 * @property {Line | null} penalty
 * @property {Line[]} timing the step's own rate, under a schedule
 * @property {Line[]} parameters
 * @property {string[]} symbols each parameter's MathML, which goes where a label has {p}
 * @property {string} gradient
 * @property {ByVariant<{ formula: string, blanks: string }[]>} totals the loss, and each gradient
 * @property {ByScale<Line[]>} terms in a network: a row's part in each gradient
 * @property {ByOptimizer<Line[]>} rules
 * @property {Stretch[][][]} cells of each parameter: its gradient's, then its rules'
 */

/**
 * A parameter that is pointed at from elsewhere takes the first place for the while.
 * @param {Store} store
 */
function inView({ followed, pointed }) {
  return pointed === null || followed.includes(pointed) ? followed : followed.with(0, pointed);
}

/**
 * @param {HTMLElement} root
 * @param {Description} description
 * @param {Store} store
 */
export function mount(root, { loss, penalty, timing, parameters, symbols, gradient, totals, terms, rules, cells }, store) {
  root.id = "moves";
  const [lossGroup, ...groups] = [0, ...store.followed].map(() => add(root, "div"));
  const { slots } = store.job;

  /** @type {(place: number) => Shown[]} */
  const termOf = (place) => {
    const term = store.scaleOf(terms)[place];
    if (!term) return [];
    const [scope, chosen] = [store.chosenScope(), store.chosen];
    const numbers = worked(store, term.blanks, (slot) => scope.number(slot), scope.number(term.slot));
    const head = `${escaped(store.say("in_row", { row: chosen.row + 1 }))} ${headOf(term)}`;
    return [{ head, numbers, cell: store.cell(term.cells, chosen.place) }];
  };

  return () => {
    const scope = store.run.scopeAt(store.state.step);
    const [lossTotal, ...gradients] = store.variantOf(totals);
    const summed = (/** @type {Slot} */ slot) => (typeof scope.value(slot) === "number" ? scope.number(slot) : sum(scope.array(slot)));
    const shared = [...(penalty ? [penalty] : []), { ...loss, ...lossTotal }, ...(store.state.schedule === "on" ? timing : [])];
    showLines(lossGroup, shared.map((line) => ({
      head: headOf(line),
      numbers: worked(store, line.blanks, summed, scope.number(line.slot)),
      cell: store.cell(line.cells),
    })));

    inView(store).forEach((place, index) => {
      const own = (/** @type {Slot} */ slot) => scope.number(slot, place);
      const named = (/** @type {string} */ label) => ({ label: label.replaceAll("{p}", () => symbols[place]) });
      const [gradientCells, ...ruleCells] = cells[place];
      const { formula, blanks } = store.run.wrongSign ? { formula: "", blanks: `−(${gradients[place].blanks})` } : gradients[place];
      groups[index].dataset.parameter = String(place);
      showLines(groups[index], [
        { head: headOf(parameters[place]), numbers: result(own(slots.parameters)), cell: store.cell(parameters[place].cells) },
        ...termOf(place),
        { head: headOf({ ...named(gradient), formula }), numbers: worked(store, blanks, summed, own(slots.gradient)), cell: store.cell(gradientCells) },
        ...ofOptimizer(rules, store.state).map((rule, number) => ({
          head: headOf(named(rule.label), rule.slot === slots.next ? "←" : "="),
          numbers: worked(store, rule.blanks, own, own(rule.slot)),
          cell: store.cell(ruleCells[number]),
        })),
      ]);
    });
  };
}
