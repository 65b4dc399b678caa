// The optimiser, the way that the rows add up, the penalty, the schedule, the scaling and the sign.

/** @import { Store } from "../store.js" */
/** @import { Choice } from "../types.js" */
import { find, show } from "../dom.js";
import { ofOptimizer } from "../state.js";

/** What a box stands for when it is empty and when it is ticked. @type {[Choice, string, string][]} */
const TICKED = [["scale", "none", "standard"], ["schedule", "off", "on"], ["sign", "right", "wrong"]];

/** @param {Store} store */
export function switches(store) {
  const { optimizers, choices, contenders } = store.job;
  const [explanation, offer] = ["#explanation", "#offer"].map((id) => find(id, HTMLElement));
  /** @type {[Choice, (value: string) => string][]} */
  const menus = [["optimizer", (name) => optimizers.off[name].label], ["total", (total) => store.say(total)], ["l2_penalty", String]];
  const isOffered = (/** @type {Choice} */ key) => choices[key].length > 1;

  const selects = menus.filter(([key]) => isOffered(key)).map(([key, label]) => {
    const select = find(`select#${key}`, HTMLSelectElement);
    for (const value of choices[key]) select.add(new Option(label(value), value));
    select.onchange = () => store.change({ [key]: select.value });
    return () => (select.value = store.state[key]);
  });
  const boxes = TICKED.filter(([key]) => isOffered(key)).map(([key, empty, ticked]) => {
    const box = find(`input#${key}`, HTMLInputElement);
    box.onchange = () => store.change({ [key]: box.checked ? ticked : empty });
    return () => (box.checked = store.state[key] === ticked);
  });

  return () => {
    const { state } = store;
    for (const follow of [...selects, ...boxes]) follow();
    show(explanation, ofOptimizer(optimizers, state).explanation);
    // The rate is the reader's own, so the one that suits a contender is only offered.
    const entered = contenders.filter((each) => each.optimizer === state.optimizer).map(({ rate }) => rate);
    offer.hidden = entered.length !== 1 || entered[0] === state.rate;
    offer.textContent = store.say("offer", { rate: entered[0] });
    offer.onclick = () => {
      find("#optimizer", HTMLElement).focus();
      store.change({ rate: entered[0] });
    };
  };
}
