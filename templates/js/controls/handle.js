/** @import { Plot } from "../plot.js" */
/** @import { Store } from "../store.js" */
import { add } from "../dom.js";
import { HEIGHT, INNER_HEIGHT, INNER_WIDTH, LEFT, TOP, WIDTH } from "../geometry.js";
import { clamp } from "../lists.js";
import { tidied } from "../numerals.js";

/** @type {Record<string, number[]>} */
const PUSHES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** The ring that marks the start on a map, and moves it. */
export class StartHandle {
  isHeld = false;
  #plot;
  #store;
  #button;

  /**
   * @param {Plot} plot
   * @param {Store} store
   */
  constructor(plot, store) {
    this.#plot = plot;
    this.#store = store;
    const stage = Object.assign(document.createElement("div"), { className: "stage" });
    plot.svg.before(stage);
    stage.append(plot.svg);
    this.#button = add(stage, "button", { id: "handle", type: "button", title: store.say("handle") });

    stage.onpointerdown = (event) => {
      // A finger drags only the ring, so that the page still scrolls over the figure.
      if (event.button || (event.pointerType === "touch" && event.target !== this.#button)) return;
      stage.setPointerCapture(event.pointerId);
      this.isHeld = true;
      if (event.target !== this.#button) this.#moveTo(plot.valuesAt(event));
    };
    stage.addEventListener("pointermove", (event) => this.isHeld && this.#moveTo(plot.valuesAt(event)));
    stage.addEventListener("lostpointercapture", () => (this.isHeld = false));
    this.#button.onkeydown = (event) => {
      const push = PUSHES[event.key];
      if (!push) return;
      event.preventDefault();
      const strides = plot.axes.map(({ low, high }) => (high - low) / 25);
      this.#moveTo(store.pair.map((index, axis) => store.state.start[index] + push[axis] * strides[axis]));
    };
  }

  /**
   * It is rounded, so that the first step can still be checked by hand.
   * @param {number[]} values
   */
  #moveTo(values) {
    const start = [...this.#store.state.start];
    this.#store.pair.forEach((index, axis) => {
      const { low, high } = this.#plot.axes[axis];
      const unit = 10 ** Math.floor(Math.log10((high - low) / 50));
      start[index] = tidied(Math.round(clamp(values[axis], low, high) / unit) * unit);
    });
    this.#store.change({ start });
  }

  draw() {
    const { pair, state, run } = this.#store;
    const [x, y = run.lossAt(0)] = pair.map((index) => state.start[index]);
    const [[across, down]] = this.#plot.places([[x, Number.isNaN(y) ? Infinity : y]]);
    this.#button.style.left = `${(100 * (LEFT + clamp(across, 0, INNER_WIDTH))) / WIDTH}%`;
    this.#button.style.top = `${(100 * (TOP + clamp(down, 0, INNER_HEIGHT))) / HEIGHT}%`;
  }
}
