// The playground's state, and its form in the URL's fragment: only what differs from the run is written.

const CHOICES = {
  optimizer: Object.keys(lesson.optimizers),
  scale: Object.keys(lesson.scales),
  total: Object.keys(lesson.totals),
  sign: ["right", "wrong"],
  x: lesson.names,
  y: lesson.names,
};

/** Whatever a fragment holds that makes no sense is left at its default. */
function stateFrom(fragment) {
  const given = new URLSearchParams(fragment.replace(/^#/, ""));
  const number = (key, otherwise) => (given.get(key) && Number.isFinite(+given.get(key)) ? +given.get(key) : otherwise);
  const state = { ...lesson.defaults };
  for (const [key, choices] of Object.entries(CHOICES)) {
    if (choices.includes(given.get(key))) state[key] = given.get(key);
  }
  if (state.x === state.y) state.y = lesson.names.find((name) => name !== state.x) ?? state.x;
  if (number("rate", 0) > 0) state.rate = number("rate");
  state.step = clamp(Math.round(number("step", 0)), 0, lesson.steps);
  state.start = lesson.names.map((name, index) => number(`start.${name}`, lesson.start[index]));
  return state;
}

function fragmentOf(state) {
  const changed = Object.keys(lesson.defaults).filter((key) => state[key] !== lesson.defaults[key]);
  const moved = range(state.start.length).filter((index) => state.start[index] !== lesson.start[index]);
  return `#${new URLSearchParams([
    ...changed.map((key) => [key, state[key]]),
    ...moved.map((index) => [`start.${lesson.names[index]}`, state.start[index]]),
  ])}`;
}
