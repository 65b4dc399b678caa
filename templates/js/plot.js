// Draws into a copy of a still figure, with the same geometry and the same styles.

/** @import { Axis, Point } from "./types.js" */
import { escaped, find, show } from "./dom.js";
import { ARROWS, HEIGHT, hop, INNER_HEIGHT, INNER_WIDTH, LEFT, pinned, pixels, ticks, TOP, WIDTH } from "./geometry.js";
import { range } from "./lists.js";
import { numeral, powerOfTen } from "./numerals.js";

/** @type {(axis: Axis, value: number) => number} */
const shareOf = ({ low, high }, value) => (value - low) / (high - low);

/** @param {Point} place */
const spelt = ([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`;

/** @type {(style: string, outline: string) => string} */
const path = (style, outline) => `<path class="${style}" d="${outline}"/>`;

/**
 * Each tick's share of the axis and its label, and the axis's title.
 * @param {Axis} axis
 */
function labelled(axis) {
  const [stride, first, last, origin, power] = ticks(axis.low, axis.high, axis.whole || axis.log ? 1 : 0);
  const marks = range(last - first + 1).map((index) => {
    const mark = (first + index - origin) * stride;
    const raised = Math.abs(mark) < 5 ? numeral(10 ** mark) : powerOfTen(mark);
    return { share: shareOf(axis, (first + index) * stride), text: axis.log ? raised : numeral(mark / 10 ** power, 12) };
  });
  const offset = origin ? ` ${origin > 0 ? "−" : "+"} ${numeral(Math.abs(origin * stride), 14)}` : "";
  const suffix = offset + (power ? ` (×${powerOfTen(power)})` : "");
  return { marks, title: axis.titles[suffix ? 1 : 0] + suffix };
}

export class Plot {
  /** @type {Axis[]} */
  axes = [];
  #beyond;

  /**
   * @param {HTMLElement} figure
   * @param {string} beyond the words for a point that is off the scale
   */
  constructor(figure, beyond) {
    this.svg = find("svg.plot", SVGSVGElement, figure);
    this.#beyond = `<text class="off" x="${INNER_WIDTH / 2}" y="26">${escaped(beyond)}</text>`;
  }

  /**
   * @param {Axis} x
   * @param {Axis} y
   */
  setAxes(x, y) {
    this.axes = [x, y];
    const [across, up] = this.axes.map(labelled);
    const columns = across.marks.map(({ share, text }) => {
      const at = LEFT + share * INNER_WIDTH;
      return `${path("grid", `M${at} ${TOP}v${INNER_HEIGHT}`)}<text x="${at}" y="${TOP + INNER_HEIGHT + 15}">${text}</text>`;
    });
    const rows = up.marks.map(({ share, text }) => {
      const at = TOP + (1 - share) * INNER_HEIGHT;
      return `${path("grid", `M${LEFT} ${at}h${INNER_WIDTH}`)}<text class="end" x="${LEFT - 5}" y="${at + 4}">${text}</text>`;
    });
    const titles =
      `<text class="label" x="${LEFT + INNER_WIDTH / 2}" y="${HEIGHT - 8}">${across.title}</text>` +
      `<text class="label" transform="translate(12 ${TOP + INNER_HEIGHT / 2})rotate(-90)">${up.title}</text>`;
    show(find(".frame", SVGGElement, this.svg), [...columns, ...rows, titles].join(""));
  }

  /** @param {string[]} parts what stays the same from step to step */
  drawBackdrop(parts) {
    show(find(".backdrop", SVGGElement, this.svg), parts.join(""));
  }

  /** @param {string[]} parts */
  draw(parts) {
    const drawn = parts.join("");
    show(find(".front", SVGGElement, this.svg), drawn + (drawn.includes('class="beyond') ? this.#beyond : ""));
  }

  /**
   * The values under a pointer.
   * @param {PointerEvent} event
   * @returns {Point}
   */
  valuesAt({ clientX, clientY }) {
    const box = this.svg.getBoundingClientRect();
    const across = (((clientX - box.left) * WIDTH) / box.width - LEFT) / INNER_WIDTH;
    const down = (((clientY - box.top) * HEIGHT) / box.height - TOP) / INNER_HEIGHT;
    const [x, y] = this.axes;
    return [x.low + across * (x.high - x.low), y.high - down * (y.high - y.low)];
  }

  /**
   * In pixels within the frame. A point that is no number has no place.
   * @param {Point[]} points
   */
  places(points) {
    const places = points.map(([x, y]) => pixels(shareOf(this.axes[0], x), shareOf(this.axes[1], y)));
    return places.filter(([x, y]) => !Number.isNaN(x + y));
  }

  /**
   * @param {Point[][]} pieces
   * @param {string} style
   */
  lines(pieces, style) {
    const drawn = pieces.map((points) => this.places(points).map(spelt).join(" ")).filter(Boolean);
    return path(style, drawn.map((piece) => `M${piece}`).join(""));
  }

  /**
   * @param {Point[]} points
   * @param {string} style
   */
  line(points, style) {
    return this.lines([points], `line ${style}`);
  }

  /**
   * An arc from each point to the next.
   * @param {Point[]} points
   * @param {string} style
   */
  hops(points, style) {
    const places = this.places(points);
    const arcs = places.map((to, index) => (index ? `Q${spelt(hop(...places[index - 1], ...to))} ` : "M") + spelt(to));
    return path(`line ${style}`, arcs.join(""));
  }

  /**
   * Cubic Bézier arcs, in shares of the axes: the first point, then two controls and an end for each.
   * @param {Point[]} shares
   * @param {string} style
   */
  curve(shares, style) {
    const [first, ...rest] = shares.map((share) => spelt(pixels(...share)));
    return shares.flat().every(Number.isFinite) ? path(style, `M${first}C${rest.join(" ")}`) : "";
  }

  /**
   * Round marks as wide as the style's stroke, unless they are given an outline.
   * @param {Point[]} points
   * @param {string} style
   */
  beads(points, style, outline = "h0") {
    return path(style, this.places(points).map((place) => `M${spelt(place)}${outline}`).join(""));
  }

  /**
   * Each above its point.
   * @param {Point[]} points
   * @param {string[]} names
   */
  names(points, names) {
    const named = points.flatMap((point, index) => this.places([point]).map(([x, y]) => `<text class="weight" x="${x}" y="${y - 8}">${names[index]}</text>`));
    return named.join("");
  }

  /**
   * At the frame's edge, for those of the points that are off the scale.
   * @param {Point[]} points
   * @param {string} style
   */
  arrows(points, style) {
    const off = this.places(points).map((place) => pinned(...place)).filter(([, , arrow]) => arrow >= 0);
    return off.length ? path(`beyond ${style}`, off.map(([x, y, arrow]) => `M${spelt([x, y])}${ARROWS[arrow]}`).join("")) : "";
  }

  /**
   * A line that is faint beyond the current step, with a mark at that step.
   * @param {Point[]} whole
   * @param {Point[]} travelled
   * @param {string} style
   * @param {"line" | "hops"} joined
   */
  progress(whole, travelled, style, joined = "line") {
    // After an overflow the last place that was a number shows which way it went.
    const now = travelled.filter(([x, y]) => !Number.isNaN(x) && !Number.isNaN(y)).slice(-1);
    return this[joined](whole, `${style} ahead`) + this[joined](travelled, style) + this.beads(now, `now ${style}`) + this.arrows(now, style);
  }
}
