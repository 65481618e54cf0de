// Which node on a picture's path explains each part of it, as `overlays.py` stores that.

import { outlinePath } from "./contours.js";
import { model, nodeOf } from "./data.js";
import { embedded, inflate } from "./unpack.js";

// From general to specific. The steps differ in lightness as well as hue, so they survive colour blindness.
const RAMP = ["#4f7dff", "#b561f2", "#ff5c93", "#ff9440", "#ffe23d"];
const STEPS = [[], [0], [0, 4], [0, 2, 4], [0, 1, 3, 4]];

export function levelColour(level, levels) {
  const position = STEPS[levels]?.[level] ?? (level * (RAMP.length - 1)) / (levels - 1);
  const [low, high] = [RAMP[Math.floor(position)], RAMP[Math.ceil(position)]];
  return low === high ? low : `color-mix(in oklab, ${low}, ${high} ${100 * (position % 1)}%)`;
}

/** The map of levels, with each level's share of the area and its outline; null where the report has none. */
export async function regionsOf(picture) {
  const chunk = embedded(`overlays-${Math.floor(picture / model.chunk)}`);
  if (!chunk) return null;
  const bytes = new Uint8Array(await inflate(chunk));
  let at = 0;
  for (let before = picture % model.chunk; before > 0; before--) at += 2 + bytes[at] * bytes[at + 1];
  const [height, width] = [bytes[at], bytes[at + 1]];
  if (!width) return null;
  const { path } = nodeOf(picture);
  const map = bytes.subarray(at + 2, at + 2 + width * height).map((level) => Math.min(level, path.length - 1));
  const levelAt = (x, y) => map[y * width + x];
  const radius = Math.max(width, height) / 36;
  const layers = path.map((node, level) => ({
    node,
    colour: levelColour(level, path.length),
    share: map.filter((other) => other === level).length / map.length,
    outline: outlinePath(width, height, (x, y) => levelAt(x, y) === level, radius),
  }));
  return { width, height, levelAt, layers };
}
