// Draws into the same frame, with the same styles, as the still figures.

const [LEFT, TOP, INNER_WIDTH, INNER_HEIGHT] = job.layout.frame;
const [WIDTH, HEIGHT] = job.layout.size;

/** Round values with their labels, and the axis's title, which takes what would make those long. */
function ticks({ label, low, high, whole }) {
  const rough = Math.max((high - low) / 6, whole ? 1 : 0);
  const unit = 10 ** Math.floor(Math.log10(rough));
  const stride = unit * [1, 2, 5, 10].find((digit) => unit * digit >= rough);
  const first = Math.ceil(low / stride);
  const marks = range(Math.floor(high / stride) - first + 1).map((index) => (first + index) * stride);
  const ways = [[0, 1], [0, Math.max(stride, ...marks.map(Math.abs))], [first * stride, stride]].map(([shift, largest]) => {
    const power = Math.floor(Math.log10(largest));
    const labels = marks.map((mark) => numeral((Math.round((mark - shift) / stride) * stride) / 10 ** power, 12));
    return { shift, power, labels };
  });
  const { longestTick, longestLabel } = job.layout;
  const fits = (text) => text.length <= longestTick && !text.includes("×");
  const { shift, power, labels } = ways.find((way) => way.labels.every(fits)) ?? ways[2];
  const suffix = (shift ? ` ${shift > 0 ? "−" : "+"} ${numeral(Math.abs(shift), 14)}` : "") + (power ? ` (×${powerOfTen(power)})` : "");
  const title = clipped(label, Math.max(8, longestLabel - suffix.length)) + suffix;
  return [marks.map((mark, index) => [mark, labels[index]]), title];
}

/** A label as SVG text, which cannot wrap. CJK characters take two places. */
function clipped(label, width) {
  const kept = [...label];
  while (kept.reduce((sum, sign) => sum + (sign >= "\u2e80" ? 2 : 1), 0) > width) kept.pop();
  return escaped(kept.join("") === label ? label : `${kept.slice(0, -1).join("")}…`);
}

class Plot {
  /** Takes the place of a still figure's SVG. */
  constructor(figure) {
    this.svg = figure.querySelector("svg");
    this.svg.innerHTML =
      `<g></g><svg x="${LEFT}" y="${TOP}" width="${INNER_WIDTH}" height="${INNER_HEIGHT}"><g></g><g></g></svg>` +
      `<path class="axis" d="M${LEFT} ${TOP}v${INNER_HEIGHT}h${INNER_WIDTH}"/>`;
    [this.frame, this.backdrop, this.front] = this.svg.querySelectorAll("g");
  }

  setAxes(x, y) {
    if (JSON.stringify([x, y]) === JSON.stringify([this.x, this.y])) return;
    Object.assign(this, { x, y });
    const [[across, xTitle], [up, yTitle]] = [x, y].map(ticks);
    const columns = across.map(([mark, text]) => {
      const at = LEFT + this.across(mark);
      return `<path class="grid" d="M${at} ${TOP}v${INNER_HEIGHT}"/><text x="${at}" y="${TOP + INNER_HEIGHT + 15}">${text}</text>`;
    });
    const rows = up.map(([mark, text]) => {
      const at = TOP + this.down(mark);
      return `<path class="grid" d="M${LEFT} ${at}h${INNER_WIDTH}"/><text class="end" x="${LEFT - 5}" y="${at + 4}">${text}</text>`;
    });
    this.frame.innerHTML =
      [...columns, ...rows].join("") +
      `<text class="label" x="${LEFT + INNER_WIDTH / 2}" y="${HEIGHT - 8}">${xTitle}</text>` +
      `<text class="label" transform="translate(12 ${TOP + INNER_HEIGHT / 2})rotate(-90)">${yTitle}</text>`;
  }

  across(value) {
    return INNER_WIDTH * clamp((value - this.x.low) / (this.x.high - this.x.low), -30, 30);
  }

  down(value) {
    return INNER_HEIGHT * clamp((this.y.high - value) / (this.y.high - this.y.low), -30, 30);
  }

  /** The values under a pointer, kept within the axes. */
  valuesAt({ clientX, clientY }) {
    const box = this.svg.getBoundingClientRect();
    const across = clamp((((clientX - box.left) * WIDTH) / box.width - LEFT) / INNER_WIDTH, 0, 1);
    const down = clamp((((clientY - box.top) * HEIGHT) / box.height - TOP) / INNER_HEIGHT, 0, 1);
    return [this.x.low + across * (this.x.high - this.x.low), this.y.high - down * (this.y.high - this.y.low)];
  }

  places(points) {
    const drawable = points.filter(([x, y]) => !Number.isNaN(x) && !Number.isNaN(y));
    return drawable.map(([x, y]) => `${this.across(x).toFixed(1)} ${this.down(y).toFixed(1)}`);
  }

  lines(pieces, style) {
    const drawn = pieces.map((points) => this.places(points).join(" ")).filter(Boolean);
    return `<path class="${style}" d="${drawn.map((piece) => `M${piece}`).join("")}"/>`;
  }

  line(points, style) {
    return this.lines([points], `line ${style}`);
  }

  marks(points, style, outline = "h0") {
    return `<path class="${style}" d="${this.places(points).map((place) => `M${place}${outline}`).join("")}"/>`;
  }
}
