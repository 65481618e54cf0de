// The published model's tree as its paper shows it: each child with its words, its typical pictures and its atoms.

import { model } from "./data.js";
import { h, section } from "./dom.js";
import { counted } from "./format.js";
import { oneTabStop } from "./keys.js";
import { nameOf } from "./labels.js";
import { addSection } from "./registry.js";
import { nodeLink } from "./route.js";
import { selection } from "./selection.js";
import { crop, pictureLink } from "./thumbnails.js";

const MOST_ROWS = 24;
const EACH = 5; // pictures, atoms and words in a row

/** @param {Group} node */
function row(node) {
  const pictures = selection().below[node.row];
  const typical = pictures.slice(0, EACH).map((picture) => pictureLink(picture, pictures));
  const atoms = (node.atoms ?? []).flatMap(({ crops }) =>
    crops.filter(([picture]) => !model.dropped[picture]).slice(0, 1),
  );
  const about = [counted(node.size, "picture"), (node.words ?? []).slice(0, EACH).join(", ")].filter(Boolean);
  return h(
    "div.paper-row",
    null,
    h("div", null, h("a", { href: nodeLink(node) }, h("b", null, nameOf(node))), h("p.hint", null, about.join(" · "))),
    h("div.strip", null, typical),
    h(
      "div.strip",
      null,
      atoms.slice(0, EACH).map((box) => pictureLink(box[0], pictures, crop(box))),
    ),
  );
}

/** @param {Group} node */
function draw({ children }) {
  const hint = "Each branch with its words, its most typical pictures, and a patch of each atom that marks it.";
  const rows = oneTabStop(h("div", null, children.slice(0, MOST_ROWS).map(row)));
  return children.length > 0 && section("Its branches", hint, null, rows);
}

const isPublished = () => model.chains.some(({ of, settings }) => of === "tree" && settings.preset === "published");
addSection({ name: "paper", rank: 40, when: () => isPublished() && !selection().narrowed, draw });
