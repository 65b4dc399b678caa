// Joins the form to the engine, and the engine to the results.
import { acceptDrops, DropZone } from "./dropping.js";
import { all, one, ticked } from "./elements.js";
import { Engine } from "./engine.js";
import { filledIn, Settings } from "./options.js";
import { fill, mark, show, tell } from "./results.js";
import { Source } from "./source.js";
import { showStatus } from "./status.js";
import { language, preferredLanguage, say, speak } from "./words.js";

/** @import { Job, Options, Task } from "./exchange.d.ts" */

const PAUSE = 450; // milliseconds without a key, after which typing is taken to be over
const FIRST_LESSON = one("#built-in", HTMLSelectElement).value;

let typing = 0;
/** @type {Job | undefined} */
let cancelled;

const engine = new Engine({
  reply: (task, reply) => (reply.progress ? showStatus("working", reply.progress) : show(task, reply)),
  crash: (task, reason) => tell(task, "problem", "error.crash", reason),
  change: report,
});
const settings = new Settings(lessonChanged);
const source = new Source((isTyping) => {
  const { chosen } = source;
  if (chosen) settings.turnTo(chosen.family, FIRST_LESSON);
  for (const part of ["table", "columns", "mathematics"]) fill(part, "");
  lessonChanged(isTyping);
});
const roster = new DropZone("roster", () => (roster.files.length ? makeHomework() : homeworkChanged()), first);
const classKey = new DropZone("class_key", homeworkChanged, first);
const key = new DropZone("key", grade, first);
const submissions = new DropZone("submissions", grade, (held, given) => [...held, ...given]);
const marks = new DropZone("marks", grade, (held, given) => [...held, ...given]);

/**
 * @param {File[]} _
 * @param {File[]} given
 */
function first(_, given) {
  return given.slice(0, 1);
}

function mode() {
  return /** @type {Task} */ (document.body.dataset.mode);
}

function report() {
  const result = one(`#${mode()}`);
  if (engine.state !== "idle") showStatus(engine.state);
  else if (typing) showStatus("idle");
  else if (cancelled) showStatus("cancelled");
  else if (result.querySelector(".problem")) showStatus("failed");
  else showStatus(result.querySelector(".download") ? "done" : "idle");
}

/** @param {Job} job */
function run(job) {
  cancelled = undefined;
  mark(job.request.task, "busy");
  engine.run(job);
}

/**
 * @param {Task} task
 * @param {string} reason  what it waits for
 */
function wait(task, reason) {
  engine.forget(task);
  tell(task, "waiting", `waiting.${reason}`);
  report();
}

/**
 * @param {Task} task
 * @param {DropZone[]} zones
 * @returns {Job}
 */
function withFiles(task, zones) {
  const files = Object.fromEntries(zones.map((zone) => [zone.name, Object.keys(zone.contents)]));
  const contents = Object.assign({}, ...zones.map((zone) => zone.contents));
  return { request: { task, lang: language(), files }, contents };
}

/**
 * @param {Task} task
 * @param {Options} own
 * @param {DropZone[]} zones
 */
function runOnSource(task, own, zones) {
  const { chosen } = source;
  if (!chosen) return wait(task, "source");
  const { request, contents } = withFiles(task, zones);
  const options = { ...settings.given(task), ...chosen.options };
  run({
    request: { ...request, source: chosen.source, is_pasted: chosen.is_pasted, options, own },
    contents: { ...contents, ...chosen.contents },
  });
}

function build() {
  clearTimeout(typing);
  typing = 0;
  runOnSource("lesson", { format: ticked("#formats") }, []);
}

/** @param {boolean} isTyping */
function lessonChanged(isTyping) {
  homeworkChanged();
  if (!isTyping) return build();
  clearTimeout(typing);
  typing = setTimeout(build, PAUSE);
  engine.forget("lesson");
  mark("lesson", "busy");
  report();
}

/** Homework is never made again unasked, since that draws other numbers and another key. */
function homeworkChanged() {
  one("#outdated").hidden = !document.querySelector("#homework .download, #homework[aria-busy=true]");
}

function hasUnsavedKey() {
  return Boolean(document.querySelector("[data-unique] .download:not([data-taken])"));
}

function makeHomework() {
  const isHandedOut = document.querySelector(".public [data-taken]");
  if (isHandedOut && hasUnsavedKey() && !confirm(say("homework.replace"))) return homeworkChanged();
  one("#outdated").hidden = true;
  runOnSource("homework", filledIn("#homework-options"), [roster, classKey]);
}

function grade() {
  if (!key.files.length || !(submissions.files.length || marks.files.length)) wait("marking", "marking");
  else run(withFiles("marking", [key, submissions, marks]));
}

function cancel() {
  cancelled = engine.cancel();
  // The homework that stood there before may be the only copy of its key.
  if (cancelled) mark(cancelled.request.task, cancelled.request.task === "homework" ? "current" : "stale");
  homeworkChanged();
  report();
  one("#again").focus();
}

one("#language").addEventListener("change", () => {
  speak(one("#language", HTMLSelectElement).value);
  lessonChanged(false);
  grade();
});
one("#modes").addEventListener("change", () => {
  [document.body.dataset.mode] = ticked("#modes");
  one(".inputs").scrollTop = 0; // or the class list could be out of sight
  report();
});
for (const form of all("form", HTMLFormElement)) {
  form.addEventListener("submit", (event) => event.preventDefault());
}
one("#formats").addEventListener("change", build);
one("#homework-options").addEventListener("input", homeworkChanged);
one("#make").addEventListener("click", makeHomework);
one("#cancel").addEventListener("click", cancel);
one("#again").addEventListener("click", () => cancelled && run(cancelled));
one("#to-results").addEventListener("click", () => {
  one("#results").focus();
  one("#results").scrollIntoView();
});
acceptDrops([source.zone, roster, classKey, key, submissions, marks], () =>
  mode() === "lesson" ? source.zone : undefined,
);
addEventListener("beforeunload", (event) => hasUnsavedKey() && event.preventDefault());
addEventListener("DOMContentLoaded", () => engine.start());

speak(preferredLanguage());
build();
