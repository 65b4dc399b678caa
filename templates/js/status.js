// The verdict on the run as far as the current step. At the start it is on the whole run.

/** @import { Store } from "./store.js" */
import { escaped, find, show } from "./dom.js";
import { remembered } from "./lists.js";
import { numeral } from "./numerals.js";
import { verdictAt } from "./verdict.js";

/** @param {Store} store */
export function status(store) {
  const [course, stopped, verdict] = ["#course", "#stopped", "#verdict"].map((id) => find(id, HTMLElement));
  return remembered(
    () => [store.run, store.state.step],
    () => {
      const { run, job, state } = store;
      const steps = state.step || job.steps;
      const [first, last] = [0, steps].map((step) => numeral(run.lossAt(step)));
      const lowest = run.model.lowestLoss;
      const sentences = [
        job.sampled ? store.say("sample", { rows: job.rows.toLocaleString("en") }) : "",
        store.say(state.step ? "so_far" : "ahead", { steps, first, last }),
        job.sampled || Number.isNaN(lowest) ? "" : store.say("lowest", { lowest: numeral(lowest) }),
      ];
      const { sentence, diverged } = verdictAt(run, state, steps);
      show(course, escaped(sentences.join("")));
      stopped.textContent = steps < job.steps ? store.say("stopped") : "";
      show(verdict, escaped(sentence));
      verdict.classList.toggle("diverged", diverged);
    },
  );
}
