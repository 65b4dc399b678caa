// The playground's state, and its form in the URL's fragment: only what differs from the run is written.

const CHOICES = {
  optimizer: Object.keys(job.optimizers),
  scale: Object.keys(job.scales),
  total: Object.keys(job.scales[job.defaults.scale].totals),
  sign: ["right", "wrong"],
  x: job.names,
  y: job.names,
};

/** Whatever a fragment holds that makes no sense is left at its default. */
function stateFrom(fragment) {
  const given = new URLSearchParams(fragment.replace(/^#/, ""));
  const number = (key, otherwise) => (given.get(key) && Number.isFinite(+given.get(key)) ? +given.get(key) : otherwise);
  const state = { ...job.defaults };
  for (const [key, choices] of Object.entries(CHOICES)) {
    if (choices.includes(given.get(key))) state[key] = given.get(key);
  }
  if (state.x === state.y) state.y = job.names.find((name) => name !== state.x) ?? state.x;
  if (number("rate", 0) > 0) state.rate = number("rate");
  state.step = clamp(Math.round(number("step", 0)), 0, job.steps);
  state.start = job.names.map((name, index) => number(`start.${name}`, job.start[index]));
  return state;
}

function fragmentOf(state) {
  const changed = Object.keys(job.defaults).filter((key) => state[key] !== job.defaults[key]);
  const moved = range(state.start.length).filter((index) => state.start[index] !== job.start[index]);
  return `#${new URLSearchParams([
    ...changed.map((key) => [key, state[key]]),
    ...moved.map((index) => [`start.${job.names[index]}`, state.start[index]]),
  ])}`;
}
