// Numbers and sentences as the page shows them.

const RAISED = { "-": "⁻", ...[..."⁰¹²³⁴⁵⁶⁷⁸⁹"] };
const powerOfTen = (exponent) => `10${[...String(exponent)].map((sign) => RAISED[sign]).join("")}`;

function numeral(value, digits = 5) {
  if (!Number.isFinite(value)) return value < 0 ? "−∞" : "∞";
  const size = Math.abs(value);
  if (size === 0 || (size >= 1e-4 && size < 1e9)) {
    return String(size >= 10 ** digits ? Math.round(value) : +value.toPrecision(digits)).replace("-", "−");
  }
  const [mantissa, exponent] = value.toExponential(digits - 1).split("e");
  return `${+mantissa}×${powerOfTen(+exponent)}`.replace("-", "−");
}

const say = (key, values = {}) => lesson.words[key].replace(/\{(\w+)\}/g, (_, name) => values[name]);
const escaped = (text) => text.replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`);
const range = (count) => Array.from({ length: count }, (_, index) => index);
const spaced = (low, high, count) => range(count).map((index) => low + ((high - low) * index) / (count - 1));
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const element = (id) => document.getElementById(id);
