// The optimiser, the way that the rows add up, the scaling and the sign.

/** @import { Store } from "../store.js" */
import { find, show } from "../dom.js";

/** @param {Store} store */
export function switches(store) {
  const { optimizers, models, contenders, defaults } = store.job;
  const [optimizer, total] = ["#optimizer", "#total"].map((id) => find(id, HTMLSelectElement));
  const [scale, sign] = ["#scale", "#sign"].map((id) => find(id, HTMLInputElement));
  const [explanation, offer] = ["#explanation", "#offer"].map((id) => find(id, HTMLElement));

  for (const [name, { label }] of Object.entries(optimizers)) optimizer.add(new Option(label, name));
  find("label:has(#scale)", HTMLElement).hidden = Object.keys(models).length < 2;
  find("label:has(#total)", HTMLElement).hidden = Object.keys(models[defaults.scale]).length < 2;
  optimizer.onchange = () => store.change({ optimizer: optimizer.value });
  total.onchange = () => store.change({ total: total.value });
  scale.onchange = () => store.change({ scale: scale.checked ? "standard" : "none" });
  sign.onchange = () => store.change({ sign: sign.checked ? "wrong" : "right" });

  return () => {
    const { state } = store;
    optimizer.value = state.optimizer;
    total.value = state.total;
    scale.checked = state.scale === "standard";
    sign.checked = state.sign === "wrong";
    show(explanation, optimizers[state.optimizer].explanation);
    // The rate is the reader's own, so the one that suits a contender is only offered.
    const entered = contenders.filter((each) => each.optimizer === state.optimizer).map(({ rate }) => rate);
    offer.hidden = entered.length !== 1 || entered[0] === state.rate;
    offer.textContent = store.say("offer", { rate: entered[0] });
    offer.onclick = () => {
      optimizer.focus();
      store.change({ rate: entered[0] });
    };
  };
}
