import { one } from "./elements.js";
import { say } from "./words.js";

/**
 * The bar at the foot of the window. The stylesheet shows the buttons that belong to each state.
 * @param {"starting" | "working" | "cancelled" | "failed" | "done" | "idle"} state
 * @param {[string, number]} [progress]  a stage of the work, and the share of it that is done
 */
export function showStatus(state, progress) {
  document.body.dataset.state = state;
  const [status, bar] = [one("#status"), one("#progress", HTMLProgressElement)];
  const text = progress?.[0] ?? say(`status.${state}`);
  if (status.textContent !== text) status.textContent = text; // or a screen reader would say it again
  if (progress) bar.value = progress[1];
  else bar.removeAttribute("value");
}
