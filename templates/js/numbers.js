// Numbers and sentences as the page shows them.

const RAISED = { "-": "⁻", ...[..."⁰¹²³⁴⁵⁶⁷⁸⁹"] };
const powerOfTen = (exponent) => `10${[...String(exponent)].map((sign) => RAISED[sign]).join("")}`;

function numeral(value, digits = job.layout.digits) {
  if (!Number.isFinite(value)) return value < 0 ? "−∞" : "∞";
  const size = Math.abs(value);
  const [smallest, largest] = job.layout.plainSizes;
  if (size === 0 || (size >= smallest && size < largest)) {
    return String(size >= 10 ** digits ? Math.round(value) : +value.toPrecision(digits)).replace("-", "−");
  }
  const [mantissa, exponent] = value.toExponential(digits - 1).split("e");
  return `${+mantissa}×${powerOfTen(+exponent)}`.replace("-", "−");
}

const say = (key, values = {}) => job.words[key].replace(/\{(\w+)\}/g, (_, name) => values[name]);
const escaped = (text) => text.replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`);
const range = (count) => Array.from({ length: count }, (_, index) => index);
const spaced = (low, high, count) => range(count).map((index) => low + ((high - low) * index) / (count - 1));
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const element = (id) => document.getElementById(id);
