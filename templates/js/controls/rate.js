// The learning rate: a box, and a slider over its logarithm that marks the limit of stability.

/** @import { Store } from "../store.js" */
import { find } from "../dom.js";
import { remembered } from "../lists.js";
import { numeral, tidied } from "../numerals.js";
import { verdictAt } from "../verdict.js";
import { NumberBox } from "./number-box.js";

/**
 * The next rate of one digit: 0.09, 0.1, 0.2 and so on.
 * @param {number} rate
 * @param {number} direction
 */
function nextRate(rate, direction) {
  const nudged = rate * (1 + direction * 1e-9);
  const unit = 10 ** Math.floor(Math.log10(nudged));
  return tidied(unit * (direction > 0 ? Math.ceil : Math.floor)(nudged / unit));
}

/** @param {Store} store */
export function rateControls(store) {
  const [slider, mark] = [find("#rate-slider", HTMLInputElement), find("#limit", HTMLElement)];
  const box = new NumberBox(find("#rate", HTMLInputElement), {
    accepts: (value) => value > 0 && value < Infinity,
    complaint: store.say("bad_rate"),
    next: nextRate,
    change: (value) => store.change({ rate: value }),
  });

  // The slider's ends stay where they are for as long as it is the slider that sets the rate.
  let slid = NaN;
  slider.oninput = () => {
    // Three digits where two would not move the rate, so that an arrow key never sticks.
    const [coarse, fine] = [2, 3].map((digits) => +(10 ** slider.valueAsNumber).toPrecision(digits));
    slid = Math.abs(Math.log10(coarse) - slider.valueAsNumber) < 0.01 ? coarse : fine;
    store.change({ rate: slid });
  };
  const limitOf = remembered(
    () => [store.model, store.state.optimizer, store.state.schedule],
    () => verdictAt(store.run, store.state, 1).limit,
  );

  return () => {
    const { state, job } = store;
    const limit = limitOf();
    const [usual, edge, now] = [job.defaults.rate, limit || 10 * job.defaults.rate, state.rate].map(Math.log10);
    if (state.rate !== slid || edge < +slider.min || edge > +slider.max) {
      slider.min = String(Math.floor(Math.min(usual - 2, edge - 2.5, now)));
      slider.max = String(Math.ceil(2 * Math.max(usual + 0.5, edge + 0.5, now)) / 2);
    }
    Object.assign(slider, { valueAsNumber: now, ariaValueText: String(state.rate) });
    box.show(state.rate);
    mark.hidden = !limit;
    mark.style.left = `${(100 * (edge - +slider.min)) / (+slider.max - +slider.min)}%`;
    mark.dataset.label = store.say("limit", { limit: numeral(limit, 3) });
  };
}
