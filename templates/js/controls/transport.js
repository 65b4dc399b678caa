// Play, Back, Step, Reset and the scrubber.

/** @import { Player } from "../player.js" */
/** @import { Store } from "../store.js" */
import { find } from "../dom.js";

/**
 * @param {Store} store
 * @param {Player} player
 */
export function transport(store, player) {
  const { steps, defaults } = store.job;
  const [play, count] = [find("#play", HTMLElement), find("#step-count", HTMLElement)];
  const scrubber = Object.assign(find("#step", HTMLInputElement), { max: steps });

  play.onclick = () => (player.isPlaying ? player.pause() : player.play(store.state.step % steps, steps));
  find("#back", HTMLElement).onclick = () => player.goTo(store.state.step - 1);
  find("#forward", HTMLElement).onclick = () => player.goTo(store.state.step + 1);
  find("#reset", HTMLElement).onclick = () => {
    player.stop();
    store.change(defaults);
  };
  scrubber.oninput = () => player.goTo(scrubber.valueAsNumber);

  return () => {
    scrubber.valueAsNumber = store.state.step;
    count.textContent = `${store.state.step} / ${steps}`;
    play.textContent = store.say(player.isPlaying ? "pause" : "play");
    // A screen reader waits for the end.
    find("#playground", HTMLElement).ariaBusy = String(player.isPlaying);
  };
}
