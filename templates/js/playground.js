// Starts the playground: one store, the controls that change it, and the views that follow it.

/** @import { Job } from "./types.js" */
import { Address } from "./address.js";
import { dials } from "./controls/dials.js";
import { pointing } from "./controls/pointing.js";
import { rateControls } from "./controls/rate.js";
import { startOn } from "./controls/start.js";
import { switches } from "./controls/switches.js";
import { transport } from "./controls/transport.js";
import { add, find } from "./dom.js";
import { Player } from "./player.js";
import { stateFrom } from "./state.js";
import { status } from "./status.js";
import { Store } from "./store.js";

/**
 * @typedef {object} View as gdsheet/page/sections/playground.py lists it
 * @property {(root: HTMLElement, description: never, store: Store) => () => void} mount
 * @property {string} name
 * @property {string} place
 * @property {number | null} still the place of its figure among the stills
 * @property {never} description which only its own module reads
 */

/**
 * @param {View} view
 * @param {Store} store
 */
function mounted({ mount, name, place, still, description }, store) {
  const parent = find(`[data-place="${place}"]`, HTMLElement);
  const copy = still !== null && find(`#stills figure:nth-child(${still + 1})`, HTMLElement).cloneNode(true);
  const root = copy instanceof HTMLElement ? parent.appendChild(copy) : add(parent, "div");
  root.dataset.view = name;
  return mount(root, description, store);
}

/**
 * Gives `playground()`, for checking the page against `gdsheet run` from the browser's console.
 * @param {Job} job
 * @param {View[]} views
 */
export function start(job, views) {
  const store = new Store(job, stateFrom(job, location.hash));
  const player = new Player(store);
  const redraws = [
    transport(store, player),
    rateControls(store),
    switches(store),
    dials(store),
    startOn(store, "x"),
    startOn(store, "y"),
    status(store),
    ...views.map((view) => mounted(view, store)),
    pointing(store, find("#playground", HTMLElement)),
  ];
  for (const redraw of redraws) store.subscribe(redraw);
  document.documentElement.classList.add("scripted");
  store.change();
  new Address(store, player);

  return () => ({
    state: store.state,
    losses: store.run.losses,
    path: store.run.path.map((point) => [...point]),
    gradients: store.run.gradients.map((gradient) => [...gradient]),
  });
}
