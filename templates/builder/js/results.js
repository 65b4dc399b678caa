import { all, one } from "./elements.js";
import { showChosen } from "./options.js";
import { say } from "./words.js";

/** @import { Reply, Task } from "./exchange.d.ts" */

// In the preview, #links must stay inside the page, and no workbook lies beside it.
const FRAMED = '<head><base href="about:srcdoc"><style>a[href$=".xlsx"] { display: none }</style>';

/**
 * While a result is being replaced, its files are not on offer.
 * @param {Task} task
 * @param {"busy" | "stale" | "current"} state
 */
export function mark(task, state) {
  const result = one(`#${task}`);
  result.ariaBusy = String(state === "busy");
  result.classList.toggle("stale", state === "stale");
  result.inert = state !== "current";
}

/**
 * @param {Task} task
 * @param {Reply} reply
 */
export function show(task, { parts = {}, contents = {}, preview, chosen }) {
  for (const [id, html] of Object.entries(parts)) fill(id, html);
  if (!(task in parts)) return;
  for (const link of all("a[data-file]", HTMLAnchorElement, one(`#${task}`))) {
    const content = contents[link.dataset.file ?? ""];
    link.href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
    link.addEventListener("click", () => link.toggleAttribute("data-taken", true));
  }
  if (task === "lesson") {
    showPreview(preview && new TextDecoder().decode(contents[preview]));
    showChosen(chosen ?? { learning_rate: "", steps: "" });
  }
  mark(task, "current");
}

/**
 * A message of the page's own, in place of a result.
 * @param {Task} task
 * @param {"waiting" | "problem"} kind
 * @param {string} key
 * @param {string} [detail]
 */
export function tell(task, kind, key, detail = "") {
  const message = Object.assign(document.createElement("p"), { className: kind, textContent: say(key) });
  message.dataset.say = `builder.${key}`;
  const more = Object.assign(document.createElement("pre"), { textContent: detail });
  show(task, { parts: { [task]: message.outerHTML + more.outerHTML } });
}

/**
 * The keyboard's place and an open fold outlast the change.
 * @param {string} id
 * @param {string} html  from the templates, which escape whatever a user wrote
 */
export function fill(id, html) {
  const part = one(`#${id}`);
  const focused = part.contains(document.activeElement) ? document.activeElement?.id : undefined;
  const opened = all("details[open]", HTMLElement, part).map((fold) => fold.id);
  for (const link of all("a[data-file]", HTMLAnchorElement, part)) URL.revokeObjectURL(link.href);
  part.innerHTML = html;
  for (const fold of opened) document.getElementById(fold)?.setAttribute("open", "");
  if (focused) document.getElementById(focused)?.focus();
}

/** @param {string | undefined} page */
function showPreview(page) {
  one("#previewing").hidden = !page;
  // A new frame each time, since loading into the old one would add to the history.
  const frame = document.createElement("iframe");
  frame.sandbox.add("allow-scripts");
  frame.title = say("result.preview");
  frame.srcdoc = page?.replace("<head>", FRAMED) ?? "";
  one("#preview").replaceChildren(...(page ? [frame] : []));
}
