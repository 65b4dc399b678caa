// Pointing at a parameter, wherever it is shown, lights it up everywhere. A click keeps it in view.

/** @import { Store } from "../store.js" */
import { putOnAxis } from "./start.js";

/** @param {EventTarget | null} target */
function parameterAt(target) {
  const place = target instanceof Element && target.closest("[data-parameter]")?.getAttribute("data-parameter");
  return place ? +place : null;
}

/**
 * @param {Store} store
 * @param {HTMLElement} root
 */
export function pointing(store, root) {
  root.addEventListener("pointermove", ({ target }) => store.point(parameterAt(target)));
  root.addEventListener("pointerleave", ({ pointerType }) => pointerType === "touch" || store.point(null));
  root.addEventListener("click", ({ target }) => {
    const place = parameterAt(target);
    store.point(place);
    if (place !== null && !store.followed.includes(place)) putOnAxis(store, "x", store.job.names[place]);
  });

  return () => {
    for (const lit of root.querySelectorAll(".lit")) lit.classList.remove("lit");
    for (const each of root.querySelectorAll(`[data-parameter="${store.pointed}"]`)) each.classList.add("lit");
  };
}
