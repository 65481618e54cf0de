// One trace as a line over the sweeps, with the warm-up shaded.

import { h, onWidth, svg } from "./dom.js";

const HEIGHT = 130;
const MARGIN = { left: 50, right: 4, top: 8, bottom: 20 };

/**
 * The shortest labels that tell `low` from `high`.
 * @param {number} low @param {number} high
 */
function axisLabels(low, high) {
  for (let digits = 3; ; digits++) {
    const { format } = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: digits });
    if (low === high || format(low) !== format(high) || digits === 9) return [format(low), format(high)];
  }
}

/** @param {number[]} values @param {number} warmUp @param {number} width @param {string} label */
function plot(values, warmUp, width, label) {
  const finite = values.filter((value) => value !== null);
  const [low, high] = [
    finite.reduce((a, b) => Math.min(a, b), finite[0] ?? 0),
    finite.reduce((a, b) => Math.max(a, b), finite[0] ?? 0),
  ];
  const [lowLabel, highLabel] = axisLabels(low, high);
  const left = Math.max(MARGIN.left, 7 * Math.max(lowLabel.length, highLabel.length) + 8);
  const [right, bottom] = [width - MARGIN.right, HEIGHT - MARGIN.bottom];
  /** @param {number} sweep */
  const x = (sweep) => left + ((right - left) * sweep) / Math.max(1, values.length - 1);
  /** @param {number} value */
  const y = (value) => bottom - (bottom - MARGIN.top) * (high > low ? (value - low) / (high - low) : 0.5);
  /** @param {number} from @param {number} to */
  const line = (from, to) =>
    values
      .slice(from, to)
      .flatMap((value, i) => (value === null ? [] : [x(from + i), y(value)]))
      .join(" ");
  /** @param {number} atX @param {number} atY @param {string} anchor @param {Content} content */
  const text = (atX, atY, anchor, content) => svg("text", { x: atX, y: atY, "text-anchor": anchor }, content);
  const shaded = Math.min(right, x(warmUp)) - left;
  return svg(
    "svg",
    {
      width,
      height: HEIGHT,
      role: "img",
      "aria-label": `${label} over ${values.length} sweeps, between ${lowLabel} and ${highLabel}`,
    },
    svg("rect", { class: "warm-up", x: left, y: 0, width: shaded, height: bottom + 4 }),
    svg("path", { class: "rule", d: `M${left},${y(low)}H${right}M${left},${y(high)}H${right}` }),
    svg("polyline", { class: "early", points: line(0, warmUp + 1) }),
    svg("polyline", { class: "kept", points: line(warmUp, values.length) }),
    text(left - 6, y(low) + 4, "end", lowLabel),
    high > low && text(left - 6, y(high) + 4, "end", highLabel),
    shaded > 56 && text(left, HEIGHT - 2, "start", "warm-up"),
    text(right, HEIGHT - 2, "end", `sweep ${values.length}`),
  );
}

/** @param {number[]} early @param {number[]} kept @param {string} label @param {AbortSignal} signal */
export function traceChart(early, kept, label, signal) {
  const element = h("div.chart", { style: { height: `${HEIGHT}px` } });
  onWidth(element, signal, (width) => element.replaceChildren(plot([...early, ...kept], early.length, width, label)));
  return element;
}
