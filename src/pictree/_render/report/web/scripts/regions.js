// The parts of the open picture that put it where it is: they stay bright, and what other groups have too goes dark.

import { nodeOf } from "./data.js";
import { h, section } from "./dom.js";
import { percent } from "./format.js";
import { nameOf } from "./labels.js";
import { LARGE, mapsOf, previewRow, SMALL, shade, spotlight } from "./overlay.js";
import { addOverlay } from "./registry.js";
import { freshLink } from "./route.js";

const LEAST_ROW = 0.02; // of the picture's area

/**
 * @param {Uint8Array} map
 * @param {(value: number) => boolean} counts
 */
function areaOf(map, counts) {
  return map.filter(counts).length / map.length;
}

/** @param {number} picture */
async function draw(picture) {
  const { regions } = await mapsOf(picture);
  const { path, itsSubject } = nodeOf(picture);
  if (!regions || path.length === 1) return null;
  const [stored, light] = regions.maps;
  const levels = stored.map((level) => Math.min(level, path.length - 1));
  const { name } = itsSubject?.parent ? itsSubject : path.at(-1);
  const { drawing, rest, lightOn } = spotlight("regions");

  if (!levels.some(Boolean)) {
    rest(() => [null, "No clear region"]);
    const hint = `No clear region. No part of this picture looks like what sets “${name}” apart.`;
    return { label: "Regions", drawing, section: section("Why it is here", hint) };
  }

  const whole = areaOf(levels, (level) => level > 0) > 0.9;
  rest(() => [shade(regions, light, LARGE), whole ? `All of it put it in “${name}”` : `What put it in “${name}”`]);
  const rows = path.map((node, depth) => {
    const own = levels.map((level) => (level === depth ? 255 : 0));
    const area = areaOf(own, Boolean);
    if (area < LEAST_ROW) return null;
    const caption = depth ? `Most like “${node.name}”` : "The rest of the picture";
    const link = depth ? h("a", { href: freshLink("node", node.id) }, nameOf(node)) : h("span.name", null, caption);
    const row = previewRow(picture, shade(regions, own, SMALL), link, `covers ${percent(area)} of the picture`);
    return lightOn(row, () => [shade(regions, own, LARGE), caption]);
  });
  const hint = `The bright part looks like what sets “${name}” apart. Each piece goes to the group that it is most like.`;
  const content = h("ol.parts.levels", null, rows.reverse());
  return { label: "Regions", drawing, section: section("Why it is here", hint, null, content) };
}

addOverlay({ name: "regions", rank: 10, draw });
