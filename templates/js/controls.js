// Ties the controls to the state, and the state to the views.

const views = element("stills").firstElementChild.cloneNode(true);
views.classList.add("live");
element("stills").after(views);
const [fitPlot, curvePlot, surfacePlot] = [...views.children].map((figure) => new Plot(figure));

if (job.batches.length) views.children[1].lastElementChild.append(say("batches"));

const stage = Object.assign(document.createElement("div"), { className: "stage draggable" });
const handle = Object.assign(document.createElement("button"), { id: "handle", type: "button", title: say("handle") });
surfacePlot.svg.before(stage);
stage.append(surfacePlot.svg, handle);

for (const [name, { label }] of Object.entries(job.optimizers)) element("optimizer").add(new Option(label, name));
for (const axis of "xy") for (const name of job.names) element(axis).add(new Option(name, name));
element("y").parentElement.hidden = job.names.length < 2;
element("scale").parentElement.hidden = CHOICES.scale.length < 2;
element("step").max = job.steps;

let state = stateFrom(location.hash);
let run = descend(state);
let playing = null;
let saving = null;

function draw() {
  drawFit(fitPlot, run, state.step);
  drawCurve(curvePlot, run, state.step);
  drawSurface(surfacePlot, handle, run, state);
  drawArithmetic(run, state);
  element("step").value = state.step;
  element("step-count").textContent = `${state.step} / ${job.steps}`;
  element("play").textContent = say(playing ? "pause" : "play");
}

function showSettings() {
  for (const id of ["optimizer", "total", "x", "y"]) element(id).value = state[id];
  element("scale").checked = state.scale === "standard";
  element("sign").checked = state.sign === "wrong";
  element("rate").value = state.rate;
  for (const axis of "xy") {
    element(`start-${axis}`).value = state.start[job.names.indexOf(state[axis])];
    element(`start-${axis}`).ariaLabel = say("start_of", { name: state[axis] });
  }
  const verdict = verdictOf(run, state);
  showRate(verdict.limit);
  element("course").textContent = courseOf(run);
  element("verdict").textContent = verdict.sentence;
  element("verdict").classList.toggle("diverged", verdict.diverged);
}

/** The slider runs over the rate's logarithm, from far too small to well past the limit. */
function showRate(limit) {
  const slider = element("rate-slider");
  const [usual, edge, now] = [job.defaults.rate, limit || 10 * job.defaults.rate, state.rate].map(Math.log10);
  const low = Math.floor(Math.min(usual - 2, edge - 2.5, now));
  const high = Math.ceil(2 * Math.max(usual + 0.5, edge + 0.5, now)) / 2;
  Object.assign(slider, { min: low, max: high, value: now, ariaValueText: String(state.rate) });
  element("limit").hidden = !limit;
  element("limit").style.left = `${(100 * (edge - low)) / (high - low)}%`;
  element("limit").dataset.label = say("limit", { limit: numeral(limit, 3) });
}

function change(changes) {
  state = { ...state, ...changes };
  if (Object.keys(changes).some((key) => key !== "step")) {
    run = descend(state);
    showSettings();
  }
  draw();
  // Browsers refuse more than a few changes of address a second.
  clearTimeout(saving);
  saving = setTimeout(() => history.replaceState(null, "", fragmentOf(state)), 150);
}

function pause() {
  clearInterval(playing);
  playing = null;
}

function play() {
  pause();
  // It gathers speed, because the early steps are the ones worth watching.
  const advance = () => {
    const step = Math.min(job.steps, state.step + 1 + Math.floor(state.step / 25));
    if (step === job.steps) pause();
    change({ step });
  };
  playing = setInterval(advance, 110);
  change({ step: state.step === job.steps ? 0 : state.step });
}

function goTo(step) {
  pause();
  change({ step: clamp(step, 0, job.steps) });
}

function moveStart(values) {
  const start = [...state.start];
  pairOf(state).forEach((index, axis) => (start[index] = values[axis] ?? start[index]));
  change({ start });
}

/** A dragged start is rounded, so that its first step can still be checked by hand. */
function dragStart(values) {
  const rounded = [surfacePlot.x, surfacePlot.y].map(({ low, high }, axis) => {
    const unit = 10 ** Math.floor(Math.log10((high - low) / 50));
    return +(Math.round(clamp(values[axis], low, high) / unit) * unit).toPrecision(12);
  });
  moveStart(rounded);
}

const on = (id, type, listener) => element(id).addEventListener(type, (event) => listener(event.target, event));

on("play", "click", () => (playing ? goTo(state.step) : play()));
on("back", "click", () => goTo(state.step - 1));
on("forward", "click", () => goTo(state.step + 1));
on("step", "input", ({ value }) => goTo(+value));
on("reset", "click", () => {
  pause();
  change(stateFrom(""));
});
on("rate-slider", "input", (slider) => {
  // Three digits where two would not move the rate, so that an arrow key never sticks.
  const [coarse, fine] = [2, 3].map((digits) => +(10 ** slider.value).toPrecision(digits));
  change({ rate: Math.abs(Math.log10(coarse) - slider.value) < 0.01 ? coarse : fine });
});
on("rate", "change", ({ valueAsNumber: rate }) => change({ rate: rate > 0 ? rate : state.rate }));
on("optimizer", "change", ({ value }) => change({ optimizer: value, rate: job.suitedRates[value] ?? state.rate }));
on("total", "change", ({ value }) => change({ total: value }));
on("scale", "change", ({ checked }) => change({ scale: checked ? "standard" : "none" }));
on("sign", "change", ({ checked }) => change({ sign: checked ? "wrong" : "right" }));
for (const [axis, other] of ["xy", "yx"]) {
  on(axis, "change", ({ value }) => change({ [axis]: value, [other]: value === state[other] ? state[axis] : state[other] }));
  on(`start-${axis}`, "change", ({ valueAsNumber }) => {
    const value = Number.isFinite(valueAsNumber) ? valueAsNumber : undefined;
    moveStart(axis === "x" ? [value] : [undefined, value]);
  });
}

// A finger drags only the handle, so that the page still scrolls over the figure.
stage.addEventListener("pointerdown", (event) => {
  if (event.pointerType === "touch" && event.target !== handle) return;
  stage.setPointerCapture(event.pointerId);
  surfacePlot.heldAxes = [surfacePlot.x, surfacePlot.y]; // or the frame could run away from the pointer
  if (event.target !== handle) dragStart(surfacePlot.valuesAt(event));
});
stage.addEventListener("lostpointercapture", () => (surfacePlot.heldAxes = null));
stage.addEventListener("pointermove", (event) => {
  if (stage.hasPointerCapture(event.pointerId)) dragStart(surfacePlot.valuesAt(event));
});
handle.addEventListener("keydown", (event) => {
  const push = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
  if (!push) return;
  event.preventDefault();
  const pair = pairOf(state);
  dragStart([surfacePlot.x, surfacePlot.y].map(({ low, high }, axis) => state.start[pair[axis]] + (push[axis] * (high - low)) / 25));
});

addEventListener("hashchange", () => {
  if (!location.hash.includes("=")) return;
  pause();
  change(stateFrom(location.hash));
});

for (const link of document.querySelectorAll(".links a")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    change(stateFrom(link.hash));
    element("playground").scrollIntoView();
    element("play").focus({ preventScroll: true });
    Object.assign(element("return"), { hidden: false, onclick: () => link.focus() });
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) goTo(job.steps);
    else play();
  });
}

document.documentElement.classList.add("scripted");
showSettings();
draw();

/** For checking the page against `gdsheet run` from the browser's console. */
globalThis.playground = () => ({
  state,
  losses: run.losses,
  path: run.path.map((point) => [...point]),
  gradients: run.gradients.map((gradient) => [...gradient]),
});
