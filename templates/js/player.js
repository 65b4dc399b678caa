// Play. It lingers on the steps that change the loss most, and hurries over those that change nothing.

/** @import { Descent } from "./descent.js" */
/** @import { Store } from "./store.js" */
import { clamp, sum } from "./lists.js";

const DURATION = 14000; // ms for a whole run, at most
const LONGEST_STEP = 700;

/**
 * The time at which each step is reached.
 * @param {Descent} run
 */
export function timetable({ marks, markedLosses }) {
  const [first] = markedLosses;
  const ceiling = first + 2 * Math.abs(first);
  const heights = markedLosses.map((loss) => (loss < ceiling ? clamp(loss, -1e150, 1e150) : ceiling));
  const changes = marks.slice(1).flatMap((mark, index) => {
    const steps = mark - marks[index];
    return Array(steps).fill(Math.abs(heights[index + 1] - heights[index]) / steps || 0);
  });
  const early = changes.map((_, step) => 1 / (step + 3));
  const [allChanges, allEarly] = [sum(changes) || 1, sum(early)];
  const times = [0];
  changes.forEach((change, step) => {
    const share = (0.45 * change) / allChanges + (0.4 * early[step]) / allEarly + 0.15 / changes.length;
    times.push(times[step] + Math.min(DURATION * share, LONGEST_STEP));
  });
  return times;
}

export class Player {
  #store;
  #frame = 0;

  /** @param {Store} store */
  constructor(store) {
    this.#store = store;
  }

  get isPlaying() {
    return this.#frame !== 0;
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  play(from, to) {
    const store = this.#store;
    let [run, times] = [store.run, timetable(store.run)];
    let [clock, before] = [times[from], performance.now()];
    const advance = () => {
      let { step } = store.state;
      if (run !== store.run) {
        [run, times] = [store.run, timetable(store.run)];
        clock = times[step];
      }
      // A tab that was hidden goes on from where it was.
      clock += Math.min(performance.now() - before, 250);
      before = performance.now();
      while (step < to && times[step + 1] <= clock) step++;
      this.#frame = step < to ? requestAnimationFrame(advance) : 0;
      if (step !== store.state.step || step >= to) store.change({ step });
    };
    this.stop();
    this.#frame = requestAnimationFrame(advance);
    store.change({ step: from });
  }

  /** For a caller who goes on to change the state. */
  stop() {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
  }

  pause() {
    this.goTo(this.#store.state.step);
  }

  /** @param {number} step */
  goTo(step) {
    this.stop();
    this.#store.change({ step: clamp(step, 0, this.#store.job.steps) });
  }
}
