// Keeps the address and the state the same, through links, Back, Forward and a reload.

/** @import { Player } from "./player.js" */
/** @import { Store } from "./store.js" */
import { find } from "./dom.js";
import { changesIn, stateFrom } from "./state.js";

// Browsers refuse a flood of new addresses. So many may come at once, and then one in every gap.
const BURST = 10;
const GAP = 350;

export class Address {
  #store;
  #player;
  /** The state as the address last had it. */
  #saved;
  #due = -Infinity;
  #timer = 0;

  /**
   * @param {Store} store
   * @param {Player} player
   */
  constructor(store, player) {
    this.#store = store;
    this.#player = player;
    this.#saved = this.#fragment();
    store.subscribe(() => this.#saveSoon());
    addEventListener("popstate", () => this.#arrive());
    follow("nav a", (link) => this.#toSection(link.hash.slice(1)));
    follow(".links a", (link) => this.#toExperiment(link));
    // The browser finds a section by itself only if the fragment holds nothing else.
    const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
    if (arrival?.type === "navigate") requestAnimationFrame(() => sectionIn(location.hash)?.scrollIntoView());
  }

  #fragment() {
    return String(changesIn(this.#store.job, this.#store.state));
  }

  #saveSoon() {
    if (this.#fragment() === this.#saved) return;
    const now = performance.now();
    const wait = this.#player.isPlaying ? this.#due + (BURST - 1) * GAP - now : this.#due - now;
    clearTimeout(this.#timer);
    if (wait > 0) this.#timer = setTimeout(() => this.#save(), wait);
    else this.#save();
  }

  #save() {
    clearTimeout(this.#timer);
    if (this.#fragment() === this.#saved) return;
    this.#saved = this.#fragment();
    this.#due = Math.max(this.#due, performance.now() - BURST * GAP) + GAP;
    write("replaceState", this.#saved);
  }

  #arrive() {
    const state = stateFrom(this.#store.job, location.hash);
    clearTimeout(this.#timer);
    this.#player.stop();
    this.#saved = String(changesIn(this.#store.job, state));
    this.#store.change(state);
    // An entry with no mark of ours was typed, so there is no earlier place to go back to.
    if (!history.state) sectionIn(location.hash)?.scrollIntoView();
  }

  /** @param {string} fragment */
  #leaveFor(fragment) {
    write("replaceState", location.hash.slice(1));
    write("pushState", fragment);
  }

  /** @param {string} name */
  #toSection(name) {
    this.#player.pause();
    this.#save();
    this.#leaveFor([name, this.#saved].filter(Boolean).join("&"));
    const section = find(`#${name}`, HTMLElement);
    section.scrollIntoView();
    section.focus({ preventScroll: true });
  }

  /** @param {HTMLAnchorElement} link */
  #toExperiment(link) {
    this.#player.stop();
    this.#save();
    this.#leaveFor(link.hash.slice(1));
    const state = stateFrom(this.#store.job, link.hash);
    this.#saved = String(changesIn(this.#store.job, state));
    this.#store.change(state);
    find("#playground", HTMLElement).scrollIntoView();
    find("#play", HTMLElement).focus({ preventScroll: true });
    Object.assign(find("#return", HTMLElement), { hidden: false, onclick: () => link.focus() });
    if (!matchMedia("(prefers-reduced-motion: reduce)").matches) this.#player.play(0, state.step);
  }
}

/**
 * A click that opens a new tab or window is left to the browser.
 * @param {string} selector
 * @param {(link: HTMLAnchorElement) => void} listener
 */
function follow(selector, listener) {
  for (const link of document.querySelectorAll(selector)) {
    if (!(link instanceof HTMLAnchorElement)) continue;
    link.addEventListener("click", (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      listener(link);
    });
  }
}

/** @param {string} hash */
const sectionIn = (hash) => document.getElementById(hash.slice(1).split("&")[0]);

/**
 * @param {"pushState" | "replaceState"} how
 * @param {string} fragment
 */
function write(how, fragment) {
  try {
    history[how]({ visited: true }, "", `${location.href.split("#")[0]}#${fragment}`);
  } catch (error) {
    // A sandboxed frame has no address to keep.
    if (!(error instanceof DOMException)) throw error;
  }
}
