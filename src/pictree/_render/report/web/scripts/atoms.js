// The atoms that set a node apart, each shown by the real patches that use it most.

import { model } from "./data.js";
import { h, section } from "./dom.js";
import { percent } from "./format.js";
import { oneTabStop } from "./keys.js";
import { addSection } from "./registry.js";
import { route } from "./route.js";
import { currentNode, selection } from "./selection.js";
import { crop, pictureLink } from "./thumbnails.js";

/** @param {Atom} atom */
function card({ atom, usage, crops }) {
  const drawing = model.drawings[atom];
  const pictures = [...new Set(crops.map(([picture]) => picture))];
  return h(
    "figure.atom",
    null,
    h(
      "div.crops",
      null,
      drawing && h("img.drawing", { src: drawing, alt: "Drawing of the pattern", title: "The pattern itself" }),
      crops
        .filter(([picture]) => !model.dropped[picture])
        .slice(0, drawing ? 5 : 6)
        .map((box) => pictureLink(box[0], pictures, crop(box))),
    ),
    h("figcaption", null, `In ${percent(usage)} of its patches`),
  );
}

/** @param {Group} node */
function atomSection(node) {
  const atoms = (node.atoms ?? []).filter(({ atom, crops }) => crops.length || model.drawings[atom]);
  if (!atoms.length) return null;
  const title = node.parent ? "What it is made of" : "What the pictures share";
  const hint = "The patterns, or atoms, that mark these pictures. Each is shown by the patches that use it most.";
  return section(title, hint, null, oneTabStop(h("div.atoms", null, atoms.map(card))));
}

// Pictures come first: those of the mosaic, or in a group that has no parts, the grid.
/** @param {boolean} leaf */
const shownIf = (leaf) => () => !selection().narrowed && !route.own && leaf === !currentNode().children.length;
addSection({ name: "atoms", rank: 60, when: shownIf(false), draw: atomSection });
addSection({ name: "atoms of a leaf", rank: 95, when: shownIf(true), draw: atomSection });
